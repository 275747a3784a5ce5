#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "comm/communicator.hpp"
#include "predict/rvm.hpp"

namespace lyre::predict {

/// One rank's rows. There are four or more on all the ranks, with two targets that differ, and each fold
/// leaves two or more.
struct NumberedRows {
  std::size_t width = 0;
  std::span<const float> features;  ///< Row after row.
  std::span<const double> targets;
  std::size_t fold_count = 0;
  std::span<const std::uint8_t> folds;
};

struct RegressionFit {
  Regression regression;
  double error = 0;           ///< The root mean square, cross-validated.
  double baseline_error = 0;  ///< The same for the mean of the other folds.
};

/// Cross-validates, which chooses how strict the machine is and widens error bars that prove too narrow, and
/// then fits to all the rows. Collective: the ranks sum moments, and the first does the rest and has the
/// result.
RegressionFit fit_regression(Communicator& world, const NumberedRows& rows, int threads,
                             const std::function<FactorSource()>& new_source);

}  // namespace lyre::predict
