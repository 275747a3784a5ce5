#include "train/preconditions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>

#include "lyre/error.hpp"

namespace lyre {
namespace {

void insist(bool holds, std::string_view fault) {
  if (!holds) throw InputError(std::string(fault));
}

}  // namespace

void check_priors(const Priors& priors, std::uint32_t topics) {
  const auto in_range = [](double prior) { return prior >= kMinPrior && prior <= kMaxPrior; };
  insist(priors.topics() == topics,
         fmt::format("alpha has {} values for {} topics", priors.topics(), topics));
  insist(std::ranges::all_of(priors.alpha, in_range) && in_range(priors.beta),
         fmt::format("alpha and beta must be from {:g} to {:g}", kMinPrior, kMaxPrior));
}

void check_trainable(const Shard& shard, std::span<const std::uint64_t> frequencies,
                     const ModelOptions& model, const TrainOptions& options, int threads) {
  insist(model.topics >= 1 && model.topics <= kMaxTopics,
         fmt::format("model.topics must be from 1 to {}", kMaxTopics));
  check_priors(
      {.alpha = model.alpha.value_or(std::vector(model.topics, 1.0)), .beta = model.beta.value_or(1)},
      model.topics);
  insist(options.rounds >= 1 && options.slices >= 1 && options.threads.value_or(1) >= 1,
         "train.rounds, train.slices and train.threads must be at least 1");

  const std::uint64_t commonest = frequencies.empty() ? 0 : std::ranges::max(frequencies);
  insist(commonest > 0, "the corpus has no tokens");
  insist(commonest <= kMaxCount, fmt::format("a word occurs more than {} times", kMaxCount));
  const bool all_counted = std::ranges::min(frequencies) > 0;
  for_each_piece(shard, threads, [&](std::size_t first, std::size_t end, int /*thread*/) {
    const NarrowSpan words = shard.words_of(first, end);
    WordId last = 0;
    words.visit([&](auto stored) {
      for (const WordId word : stored) last = std::max(last, word);
    });
    insist(last < frequencies.size() &&
               (all_counted || std::ranges::all_of(
                                   words, [&](WordId word) { return frequencies[word] > 0; })),
           "a document has a word that the vocabulary does not count");
  });
  for (std::size_t document = 0; document < shard.documents(); ++document) {
    if (shard.length(document) <= kMaxCount) continue;
    throw InputError(
        fmt::format("document {} has more than {} tokens", shard.first_document + document + 1, kMaxCount));
  }
}

}  // namespace lyre
