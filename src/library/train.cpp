#include "lyre/train.hpp"

#include "access.hpp"
#include "embed/embedded_job.hpp"

namespace lyre {
namespace {

TopicModel train_job(Ranks& ranks, const EmbeddedJob& job) {
  return LibraryAccess::wrap(train_embedded(LibraryAccess::communicator(ranks), job).model);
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
