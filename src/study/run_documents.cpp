#include "study/run_documents.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/inference.hpp"
#include "core/held_out.hpp"
#include "run/checkpointer.hpp"
#include "store/checkpoint_parts.hpp"
#include "store/em_parts.hpp"

namespace lyre {
namespace {

/// What training made of each document, as a checkpoint has it.
class TrainedTopics {
 public:
  TrainedTopics(const CheckpointFolder& folder, const Manifest& manifest)
      : sampled_(folder, manifest), counts_(manifest.priors.topics()) {
    if (model_type(manifest.identity) == ModelType::kPlsi) expected_.emplace(folder, manifest);
  }

  void read(const Shard& shard) {
    if (expected_) {
      rows_ = expected_->documents(shard.first_document, shard.documents());
    } else {
      topics_ = sampled_.read(shard);
    }
  }

  /// In each topic, for a document of the shard that was read last. Valid until the next call.
  std::span<const float> tokens(const Shard& shard, std::size_t document) {
    if (expected_) return rows_.row(document);
    std::ranges::fill(counts_, 0.0F);
    for (const Topic topic : std::span(topics_).subspan(shard.offsets[document], shard.length(document))) {
      ++counts_[topic];
    }
    return counts_;
  }

 private:
  AssignmentReader sampled_;
  Assignments topics_;
  std::vector<float> counts_;
  std::optional<EmReader> expected_;
  ExpectedRows rows_{1};
};

}  // namespace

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
      manifest_.priors.topics() != model.weights.topics() || model_type(manifest_.identity) != model.type) {
    throw InputError(
        fmt::format("{}: is not of the same run as the model beside it", folder_.path().string()));
  }
  visit_stored_corpus(folder_, manifest_.corpus, model.vocabulary.size(), visit);
}

void RunDocuments::visit_fitted(const Model& model, int threads,
                                const std::function<void(const FittedDocument&)>& visit) const {
  const bool trained_with_model = manifest_.iteration == model.iteration;
  const double inferred_share = trained_with_model ? held_out_share(manifest_.identity) : 1;
  const Priors trained_priors = fitted_priors(model.type, model.weights.priors());
  TrainedTopics trained(folder_, manifest_);
  visit_words(model, [&](Shard kept, const StringTable& ids) {
    Shard inferred = take_held_out(kept, inferred_share);
    drop_unseen_words(inferred, model.frequencies);
    if (trained_with_model) trained.read(kept);
    const auto fitted = [&](std::size_t document, const Shard& shard, std::span<const float> tokens,
                            const Priors& priors) {
      visit({.number = shard.first_document + document,
             .id = ids[document],
             .words = shard.document(document),
             .tokens = tokens,
             .priors = &priors});
    };
    if (trained_with_model && inferred.tokens() == 0) {
      for (std::size_t document = 0; document < kept.documents(); ++document) {
        fitted(document, kept, trained.tokens(kept, document), trained_priors);
      }
      return;
    }
    infer_topics(model.weights, {&inferred}, threads,
                 [&](std::size_t document, std::span<const float> tokens) {
                   if (kept.length(document) == 0) {
                     fitted(document, inferred, tokens, model.weights.priors());
                   } else {
                     fitted(document, kept, trained.tokens(kept, document), trained_priors);
                   }
                 });
  });
}

}  // namespace lyre
