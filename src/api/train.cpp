#include "lyre/train.hpp"

#include "api/access.hpp"
#include "api/job.hpp"

namespace lyre {
namespace {

TopicModel train_job(Ranks& ranks, const EmbeddedJob& job) {
  return train_embedded(LibraryAccess::communicator(ranks), job).model;
}

}  // namespace

TopicModel train(Ranks& ranks, const Documents& own_documents, const TrainSettings& settings,
                 const TrainCallbacks& callbacks) {
  return train_job(ranks, {LibraryAccess::held(own_documents), settings, callbacks});
}

TopicModel train(Ranks& ranks, const TrainSettings& settings, const TrainCallbacks& callbacks) {
  return train_job(ranks, {nullptr, settings, callbacks});
}

}  // namespace lyre
