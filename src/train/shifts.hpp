#pragma once

#include <cstddef>
#include <cstdint>

#include "core/model_type.hpp"

// Under lgs and allreduce, ranks that sample a word at the same time cannot see each other's moves. So the
// ranks work in two shifts that take the slices in the same order, half a round apart. Each rank still
// synchronises a row once in a round, and sees the other shift's moves as fresh as under rtt.

namespace lyre {

inline constexpr int kShifts = 2;

/// EM reads only the last iteration's rows, so no rank misses anything.
inline int shifts_for(ModelType type) { return type == ModelType::kPlsi ? 1 : kShifts; }

/// Between the shifts a slice makes two trips. With three slices to a shift, one goes out and one comes in
/// while the third is sampled.
inline int slices_for_shifts(std::uint32_t pipeline_depth, int shifts) {
  return shifts * static_cast<int>(pipeline_depth == 1 ? 1 : pipeline_depth + 1);
}

/// The slice that a shift samples in a batch.
inline int slice_in_batch(std::size_t batch, int shift, int slices) {
  return (static_cast<int>(batch % slices) + (shift * slices / kShifts)) % slices;
}

}  // namespace lyre
