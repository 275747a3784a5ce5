#include "train/preconditions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string_view>

#include "lyre/error.hpp"
#include "train/learned_priors.hpp"

namespace lyre {
namespace {

void insist(bool holds, std::string_view fault) {
  if (!holds) throw InputError(std::string(fault));
}

void check_priors(const Priors& priors, std::uint32_t topics) {
  const auto in_range = [](double prior) { return prior >= kMinPrior && prior <= kMaxPrior; };
  insist(priors.topics() == topics,
         fmt::format("alpha has {} values for {} topics", priors.topics(), topics));
  insist(std::ranges::all_of(priors.alpha, in_range) && in_range(priors.beta),
         fmt::format("alpha and beta must be from {:g} to {:g}", kMinPrior, kMaxPrior));
}

}  // namespace

void check_method(const ModelOptions& model, const TrainOptions& options, bool has_fixed_counts) {
  if (model.type == ModelType::kLda) {
    insist(options.tempering == 1, "train.tempering is for EM, so it needs model.type=plsi");
    return;
  }
  insist(options.tempering > 0 && options.tempering <= 1, "train.tempering must be above 0 and at most 1");
  insist(!has_fixed_counts, "model.seed_words and model.continue_from need model.type=lda");
  insist(options.average_last == 1,
         "train.average_last needs model.type=lda: PLSI draws no samples, so it has none to average");
}

void check_trainable(const Shard& shard, std::span<const std::uint64_t> frequencies,
                     const ModelOptions& model, const TrainOptions& options) {
  insist(model.topics >= 1 && model.topics <= kMaxTopics,
         fmt::format("model.topics must be from 1 to {}", kMaxTopics));
  check_priors(starting_priors(model), model.topics);
  insist(options.rounds >= 1 && options.slices >= 1 && options.threads.value_or(1) >= 1,
         "train.rounds, train.slices and train.threads must be at least 1");

  const std::uint64_t commonest = frequencies.empty() ? 0 : std::ranges::max(frequencies);
  insist(commonest > 0, "the corpus has no tokens");
  insist(commonest <= kMaxCount, fmt::format("a word occurs more than {} times", kMaxCount));
  const auto counted = [&](WordId word) { return word < frequencies.size() && frequencies[word] > 0; };
  insist(std::ranges::all_of(shard.words, counted),
         "a document has a word that the vocabulary does not count");
  for (std::size_t document = 0; document < shard.documents(); ++document) {
    if (shard.length(document) <= kMaxCount) continue;
    throw InputError(
        fmt::format("document {} has more than {} tokens", shard.first_document + document + 1, kMaxCount));
  }
}

void check_resumable(const ChainState& state, const Shard& shard, const ModelOptions& model) {
  check_priors(state.priors, model.topics);
  if (model.type == ModelType::kPlsi) {
    insist(state.em && state.em->table.rows && state.em->table.totals.size() == model.topics &&
               state.em->documents.topics() == model.topics &&
               state.em->documents.rows() == shard.documents(),
           "the saved state is not one of PLSI with these documents and topics");
    return;
  }
  insist(state.assignments.size() == shard.tokens(),
         fmt::format("the saved state has {} tokens where the corpus has {}", state.assignments.size(),
                     shard.tokens()));
  insist(std::ranges::all_of(state.assignments, [&](Topic topic) { return topic < model.topics; }),
         fmt::format("the saved state uses more than {} topics", model.topics));
}

}  // namespace lyre
