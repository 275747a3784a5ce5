#pragma once

#include <span>

#include "train/trainer.hpp"

namespace lyre {

// What kernels and schedules take for granted, checked for callers that did not come through a config.
// Each throws InputError.

/// Refuses settings that the kind of model has no use for.
void check_method(const ModelOptions& model, const TrainOptions& options, bool has_fixed_counts);
void check_trainable(const Shard& shard, std::span<const std::uint64_t> frequencies,
                     const ModelOptions& model, const TrainOptions& options);
void check_resumable(const ChainState& state, const Shard& shard, const ModelOptions& model);

}  // namespace lyre
