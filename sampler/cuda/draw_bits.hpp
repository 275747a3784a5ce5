#pragma once

#include <cstdint>

#include "core/random.hpp"

namespace lyre::gpu {

/// The stream for one tile in one iteration. Token i of the tile draws with at(i): the low 24 bits choose
/// a bucket, and the 24 from bit 32 on a topic within it.
constexpr Random tile_stream(std::uint64_t seed, std::uint64_t iteration, std::uint64_t first_document,
                             std::uint64_t first_token) {
  return Random(seed, Purpose::kSampling).keyed(iteration).keyed(first_document).keyed(first_token);
}

}  // namespace lyre::gpu
