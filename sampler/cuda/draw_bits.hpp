#pragma once

#include <cstdint>

#include "core/random.hpp"

namespace lyre::gpu {

/// The stream for one round of a shard in one iteration. Token i of the round draws with at(i), however the
/// round is cut: the low 24 bits choose a bucket, and the 24 from bit 32 on a topic within it.
constexpr Random round_stream(std::uint64_t seed, std::uint64_t iteration, std::uint64_t first_document,
                              std::uint32_t round) {
  return Random(seed, Purpose::kSampling).keyed(iteration).keyed(first_document).keyed(round);
}

}  // namespace lyre::gpu
