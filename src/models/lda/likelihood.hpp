#pragma once

#include "core/likelihood.hpp"
#include "core/priors.hpp"
#include "models/lda/count_summary.hpp"

namespace lyre {

/// The joint log p(w, z). With G for log-gamma, A for the sum of alpha, and V counting unused words too:
///
///     documents = sum_d [ G(A) - G(A + N_d)           + sum_k ( G(alpha_k + n_dk) - G(alpha_k) ) ]
///     words     = sum_k [ G(V beta) - G(V beta + n_k) + sum_w ( G(beta + n_kw) - G(beta) ) ]
Likelihood log_likelihood(const CountSummary& counts, const Priors& priors, int threads = 1);

/// The sum of G(prior + count) - G(prior) over the cells, to which those that hold zero add nothing.
double log_gamma_gains(std::span<const CountBin> bins, double prior);

}  // namespace lyre
