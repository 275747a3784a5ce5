#include "train/warm_up.hpp"

#include <algorithm>
#include <cmath>

#include "core/random.hpp"

namespace lyre {
namespace {

/// A short document is best started in one topic, since sharing it is all that its words have to go by. A
/// long one would make that topic its own and stay there, so the number grows faster than the length.
std::uint64_t starting_topics(std::uint64_t length) {
  constexpr std::uint64_t kShort = 64;
  return 1 + (length * length / (kShort * kShort));
}

}  // namespace

Assignments starting_assignments(InitChoice init, const Shard& shard, std::uint32_t topics,
                                 std::uint64_t seed) {
  const Random start(seed, Purpose::kStart);
  Assignments assignments;
  assignments.reserve(shard.tokens());
  for (std::size_t document = 0; document < shard.documents(); ++document) {
    Random random = start.keyed(shard.first_document + document);
    const Random by_word = random.keyed(0);
    const std::uint64_t choices = starting_topics(shard.length(document));
    for (const WordId word : shard.document(document)) {
      const std::uint64_t bits =
          init == InitChoice::kUniform ? random.next() : random.at(by_word.at(word) % choices);
      assignments.push_back(static_cast<Topic>(bits % topics));
    }
  }
  return assignments;
}

// Under small priors a token can hardly move to a topic where its word or document is absent, and the first
// accidents freeze in. So the priors start on the scale of the counts that they are added to, and shrink by
// the same factor in each iteration.
Priors sweep_priors(InitChoice init, std::uint64_t iteration, const Priors& stated,
                    const CorpusScale& corpus) {
  if (init == InitChoice::kUniform || iteration > kWarmUpIterations || corpus.tokens == 0) return stated;
  constexpr double kShareOfCounts = 0.4;
  constexpr double kMostAlphaFactor = 3;  // More makes rows longer, and no better.

  const double smoothing_tokens = kShareOfCounts * static_cast<double>(corpus.tokens);
  const double first_beta = smoothing_tokens / stated.topics() / static_cast<double>(corpus.words);
  const double first_alpha_sum = smoothing_tokens / static_cast<double>(corpus.documents);
  const double still_to_go = static_cast<double>(kWarmUpIterations + 1 - iteration) / kWarmUpIterations;

  Priors eased = stated;
  eased.beta *= std::pow(std::max(std::min(first_beta, kMaxPrior) / stated.beta, 1.0), still_to_go);
  const double alpha_factor =
      std::pow(std::clamp(first_alpha_sum / stated.alpha_sum(), 1.0, kMostAlphaFactor), still_to_go);
  for (double& alpha : eased.alpha) alpha = std::min(alpha * alpha_factor, kMaxPrior);
  return eased;
}

}  // namespace lyre
