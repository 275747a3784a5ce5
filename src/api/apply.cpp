#include "api/apply.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "inference/inference.hpp"

namespace lyre {
namespace {

/// Calls work(inference, documents) on the words that the model knows, a piece at a time and in order.
KnownTokens for_each_piece(const Model& model, SharedDocuments documents, const ApplyControls& controls,
                           const std::function<void(Inference&, DocumentRange)>& work) {
  constexpr std::size_t kDocumentsForEachThread = 256;
  constexpr std::size_t kDocumentsForGpu = 32768;
  constexpr int kMostThreads = 1024;
  if (controls.threads < 0 || controls.threads > kMostThreads) {
    throw InputError(fmt::format("there may be 1 to {} threads, not {}", kMostThreads, controls.threads));
  }
  const int threads = threads_or_all(controls.threads);
  Inference inference(model.weights, as_in_training({.threads = threads, .device = controls.device}, model));
  Progress silent(false);
  // Documents that come with no metadata at all get the mean prior.
  CorpusOptions file{.path = {}, .in_memory = std::move(documents)};
  if (!file.in_memory->metadata_names().empty()) file = with_covariates(std::move(file), model);
  return stream_known_words(
      model, file, threads, silent, [&](const Shard& shard, const StringTable& /*ids*/) {
        for (std::size_t first = 0, end = 0; first < shard.documents(); first = end) {
          controls.on_progress();
          const std::size_t piece =
              inference.uses_gpu() ? kDocumentsForGpu : kDocumentsForEachThread * threads;
          end = std::min(first + piece, shard.documents());
          work(inference, {&shard, first, end});
        }
      });
}

}  // namespace

int threads_or_all(int stated) {
  Communicator alone = Communicator::alone();
  return stated > 0 ? stated : choose_threads(alone, {});
}

KnownTokens infer_shares(const Model& model, SharedDocuments documents, const ApplyControls& controls,
                         std::span<double> shares) {
  const Priors& priors = model.weights.priors();
  if (shares.size() != documents->size() * priors.topics()) throw Error("there is no room for each share");
  return for_each_piece(
      model, std::move(documents), controls, [&](Inference& inference, DocumentRange range) {
        inference.visit_documents(range, [&](std::size_t document, std::span<const float> tokens) {
          const std::vector<double> alpha = priors.given(range.shard->features.row(document)).alpha;
          const auto row =
              shares.subspan((range.shard->first_document + document) * alpha.size(), alpha.size());
          std::ranges::transform(tokens, alpha, row.begin(), std::plus<>());
          const double sum = std::accumulate(row.begin(), row.end(), 0.0);
          for (double& share : row) share /= sum;
        });
      });
}

std::pair<double, KnownTokens> perplexity_of(const Model& model, SharedDocuments documents,
                                             const ApplyControls& controls) {
  Completion completion;
  const KnownTokens known = for_each_piece(
      model, std::move(documents), controls,
      [&](Inference& inference, DocumentRange range) { completion += inference.complete(range); });
  if (completion.documents == 0) {
    throw InputError(fmt::format("no document has two tokens that the model knows; {} tokens are unknown",
                                 known.unknown_tokens));
  }
  return {completion.perplexity(), known};
}

}  // namespace lyre
