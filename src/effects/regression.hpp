#pragma once

#include <Eigen/Core>
#include <span>
#include <string>
#include <vector>

#include "effects/document_shares.hpp"

namespace lyre {

/// The rows of a regression, with each cluster's together.
struct RegressionRows {
  Eigen::MatrixXd design;
  std::vector<std::string> terms;      ///< For each column of the design.
  std::vector<std::size_t> documents;  ///< For each row.
  /// The first row of each cluster, and then the number of rows.
  std::vector<Eigen::Index> cluster_starts;
};

/// Each is contrasts x topics. A variance is NaN where the residuals say nothing of it.
struct ContrastFits {
  Eigen::MatrixXd values;
  Eigen::MatrixXd variances;
  Eigen::MatrixXd freedom;  ///< Of Student's t.
};

/// Least squares for every topic and draw, with Bell and McCaffrey's robust variances (CR2, which is HC2 for
/// clusters of one), pooled by Rubin's rules. `contrasts` has a column of weights on the coefficients for
/// each quantity wanted. Throws an InputError if a term follows from the others.
ContrastFits fit_contrasts(const RegressionRows& rows, const Eigen::MatrixXd& contrasts,
                           const DocumentShares& shares, int threads);

}  // namespace lyre
