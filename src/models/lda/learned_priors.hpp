#pragma once

#include <cstdint>

#include "core/options.hpp"
#include "core/priors.hpp"
#include "models/lda/count_summary.hpp"

namespace lyre {

inline constexpr double kStartingAlphaSum = 5;

/// The sum of psi(prior + count) - psi(prior) over the cells.
double digamma_gains(std::span<const CountBin> bins, double prior);

/// The stated priors, and where the learned ones start.
Priors starting_priors(const ModelOptions& model);

/// Whether the priors are updated at the end of an iteration. `clustered` is for a start from clusters.
bool learns_priors_after(const ModelOptions& model, std::uint64_t iteration, bool clustered);

/// Moves each prior that the model does not state towards the value under which the counts are likeliest.
Priors learn_priors(const ModelOptions& model, const CountSummary& counts, Priors priors, int threads = 1);

}  // namespace lyre
