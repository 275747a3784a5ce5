#include "study/run_documents.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/inference.hpp"
#include "core/held_out.hpp"
#include "run/checkpointer.hpp"
#include "store/checkpoint_parts.hpp"

namespace lyre {

RunDocuments::RunDocuments(const RunFolder& folder) : folder_(folder.checkpoints()) {
  folder.require_run();
  Communicator alone = Communicator::alone();
  Progress progress(true);
  Checkpointer checkpointer(alone, folder_, progress);
  checkpointer.open();
  manifest_ = checkpointer.newest_whole();
}

std::uint64_t RunDocuments::size() const {
  const PartRecord& last = manifest_.corpus.parts.back();
  return last.first_document + last.documents;
}

void RunDocuments::visit_words(const Model& model,
                               const std::function<void(const Shard&, const StringTable&)>& visit) const {
  if (folder_.read_vocabulary(manifest_.corpus) != model.vocabulary ||
      manifest_.priors.topics() != model.weights.topics()) {
    throw InputError(
        fmt::format("{}: is not of the same run as the model beside it", folder_.path().string()));
  }
  visit_stored_corpus(folder_, manifest_.corpus, model.vocabulary.size(), visit);
}

void RunDocuments::visit_fitted(const Model& model, int threads,
                                const std::function<void(const FittedDocument&)>& visit) const {
  const bool sampled_with_model = manifest_.iteration == model.iteration;
  const double inferred_share = sampled_with_model ? held_out_share(manifest_.identity) : 1;
  AssignmentReader reader(folder_, manifest_);
  std::vector<float> counts(model.weights.topics());
  visit_words(model, [&](Shard sampled, const StringTable& ids) {
    Shard inferred = take_held_out(sampled, inferred_share);
    drop_unseen_words(inferred, model.frequencies);
    const Assignments topics = sampled_with_model ? reader.read(sampled) : Assignments();
    infer_topics(model.weights, {&inferred}, threads,
                 [&](std::size_t document, std::span<const float> tokens) {
                   FittedDocument fitted{.number = sampled.first_document + document,
                                         .id = ids[document],
                                         .words = inferred.document(document),
                                         .tokens = tokens};
                   if (fitted.words.empty()) {
                     fitted.words = sampled.document(document);
                     fitted.tokens = counts;
                     std::ranges::fill(counts, 0.0F);
                     for (const Topic topic :
                          std::span(topics).subspan(sampled.offsets[document], fitted.words.size())) {
                       ++counts[topic];
                     }
                   }
                   visit(fitted);
                 });
  });
}

}  // namespace lyre
