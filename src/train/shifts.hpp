#pragma once

#include <cstddef>
#include <cstdint>

// Under lgs and allreduce, ranks that sample a word at the same time cannot see each other's moves. So the
// ranks work in two shifts that take the slices in the same order, half a round apart. Each rank still
// synchronises a row once in a round, and sees the other shift's moves as fresh as under rtt.

namespace lyre {

inline constexpr int kShifts = 2;

inline int shift_of(int rank) { return rank % kShifts; }

/// Between the shifts a slice makes two trips. With three slices to a shift, one goes out and one comes in
/// while the third is sampled.
inline int slices_for_shifts(std::uint32_t pipeline_depth) {
  return kShifts * static_cast<int>(pipeline_depth == 1 ? 1 : pipeline_depth + 1);
}

/// The slice that a shift samples in a batch.
inline int slice_in_batch(std::size_t batch, int shift, int slices) {
  return (static_cast<int>(batch % slices) + (shift * slices / kShifts)) % slices;
}

}  // namespace lyre
