#pragma once

#include <span>

#include "train/trainer.hpp"

namespace lyre {

// What kernels and schedules take for granted, checked for callers that did not come through a config.
// Each throws InputError.

void check_trainable(const Shard& shard, std::span<const std::uint64_t> frequencies,
                     const ModelOptions& model, const TrainOptions& options, int threads);
void check_priors(const Priors& priors, std::uint32_t topics);

}  // namespace lyre
