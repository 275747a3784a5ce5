#include "models/lda/warm_up.hpp"

#include <algorithm>
#include <cmath>

#include "core/blank_assignments.hpp"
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

void scatter_document(InitChoice init, DocumentId document, std::uint32_t topics, std::uint64_t seed,
                      std::span<Topic> tokens) {
  Random random = Random(seed, Purpose::kStart).keyed(document);
  const Random palette = random.keyed(0);
  const std::uint64_t choices = starting_topics(tokens.size());
  for (Topic& topic : tokens) {
    const std::uint64_t bits =
        init == InitChoice::kUniform ? random.next() : palette.at(random.below(choices));
    topic = static_cast<Topic>(bits % topics);
  }
}

Assignments starting_assignments(InitChoice init, const Shard& shard, std::uint32_t topics,
                                 std::uint64_t seed, int threads) {
  Assignments assignments = blank_assignments(shard.tokens(), threads);
  // One thread would take as long as a GPU does over a hundred iterations.
#pragma omp parallel for num_threads(threads) schedule(dynamic, 256)
  for (std::size_t document = 0; document < shard.documents(); ++document) {
    scatter_document(init, shard.first_document + document, topics, seed,
                     std::span(assignments).subspan(shard.offsets[document], shard.length(document)));
  }
  return assignments;
}

// Under a small beta a token can hardly move to a topic that lacks its word, and the first accidents freeze
// in. So beta starts on the scale of the counts that it is added to, and shrinks by the same factor in each
// iteration. Easing alpha as well made rows longer and the model no better.
Priors sweep_priors(InitChoice init, std::uint64_t iteration, const Priors& stated, double tokens_per_word) {
  if (init == InitChoice::kUniform || iteration > kWarmUpIterations) return stated;
  constexpr double kShareOfMeanCount = 0.2;
  constexpr double kMostBeta = 0.3;  // Above this, topics merge and the model ends worse.
  const double first_beta = std::min(kShareOfMeanCount * tokens_per_word / stated.topics(), kMostBeta);
  const double still_to_go = static_cast<double>(kWarmUpIterations + 1 - iteration) / kWarmUpIterations;
  Priors eased = stated;
  eased.beta *= std::pow(std::max(first_beta / stated.beta, 1.0), still_to_go);
  return eased;
}

}  // namespace lyre
