#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "comm/communicator.hpp"
#include "predict/products.hpp"

namespace lyre::predict {

/// Each label is told from the rest by a vector of weights, except that two labels need only the second's.
constexpr std::size_t vectors_for(std::size_t labels) { return labels == 2 ? 1 : labels; }

/// For each vector: minimise lambda / 2 |w|^2 + the mean loss of the rows that are not left out.
struct LinearProblem {
  Loss loss = Loss::kHinge;
  std::size_t labels = 2;
  double lambda = 1;
  /// A vector is done when its bounds differ by this share of the lower.
  double tolerance = 1e-3;
  std::uint64_t most_steps = 10'000;
};

struct LinearSolution {
  std::vector<float> weights;  ///< Vector after vector.
  double objective = 0;        ///< Summed over the vectors,
  double lower_bound = 0;      ///< as is this.
  std::uint64_t steps = 0;     ///< Passes over the matrix.
  bool converged = true;
};

/// Collective, with one allreduce a step; every rank gets the same solution. `labels` has one for each of
/// this rank's rows. `start` has the layout of the weights, or is empty for zeros.
LinearSolution solve_linear(Communicator& world, Products& products, std::span<const std::int32_t> labels,
                            const LinearProblem& problem, std::vector<float> start, int threads);

/// For each of this rank's rows, its score under each vector.
std::vector<float> scores_of(Products& products, std::span<const float> weights);

}  // namespace lyre::predict
