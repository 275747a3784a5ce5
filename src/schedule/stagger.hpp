#pragma once

#include <cstddef>
#include <cstdint>

// Under lgs and allreduce, ranks that sample a word at the same time cannot see each other's moves. So the
// ranks are staggered in two phases, the even ranks and the odd, which take the slices in the same order,
// half a round apart. Each rank still synchronises a row once in a round, and sees the other phase's moves as
// fresh as under rtt.

namespace lyre {

inline constexpr int kPhases = 2;

/// Between the phases a slice makes two trips. With three slices to a phase, one goes out and one comes in
/// while the third is sampled.
inline int slices_for_phases(std::uint32_t pipeline_depth, int /*ranks*/, int phases) {
  return phases * static_cast<int>(pipeline_depth == 1 ? 1 : pipeline_depth + 1);
}

/// The slice that a phase samples in a batch.
inline int slice_in_batch(std::size_t batch, int phase, int slices) {
  return (static_cast<int>(batch % slices) + (phase * slices / kPhases)) % slices;
}

}  // namespace lyre
