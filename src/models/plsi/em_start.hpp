#pragma once

#include <span>

#include "models/plsi/plsi.hpp"

namespace lyre {

/// Shares each document's tokens evenly among the topics, and each word's nearly so. A row depends on the
/// seed and on its word, not on its rank. The frequencies outlive the result.
EmState starting_em_state(const Shard& shard, std::span<const std::uint64_t> frequencies,
                          std::uint32_t topics, std::uint64_t seed, int threads = 1);

/// What smooths a PLSI model for new documents. Training does not use it.
Priors smoothing_priors(const ModelOptions& model);

}  // namespace lyre
