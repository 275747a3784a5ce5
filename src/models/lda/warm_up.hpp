#pragma once

#include <cstdint>
#include <span>

#include "core/options.hpp"
#include "core/priors.hpp"
#include "core/shard.hpp"

namespace lyre {

/// Under `init: auto`, the iterations that sample with an eased beta.
inline constexpr std::uint64_t kWarmUpIterations = 30;

/// Random topics for a document to start from. They depend on its place in the corpus, not on its rank.
void scatter_document(InitChoice init, DocumentId document, std::uint32_t topics, std::uint64_t seed,
                      std::span<Topic> tokens);
/// The same for a whole shard.
Assignments starting_assignments(InitChoice init, const Shard& shard, std::uint32_t topics,
                                 std::uint64_t seed, int threads = 1);

/// The priors that an iteration, counted from 1, samples with. After the warm-up they are `stated`.
Priors sweep_priors(InitChoice init, std::uint64_t iteration, const Priors& stated, double tokens_per_word);

}  // namespace lyre
