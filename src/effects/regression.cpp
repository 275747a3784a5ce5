#include "effects/regression.hpp"

#include <fmt/format.h>

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>

#include "core/parallel.hpp"

namespace lyre {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;

constexpr double kRoundingError = 1e-9;

/// T, such that the design times T has orthonormal columns.
MatrixXd orthonormalising(const RegressionRows& rows) {
  const Eigen::VectorXd scales = rows.design.colwise().norm().cwiseMax(kRoundingError).cwiseInverse();
  const MatrixXd products = rows.design.transpose() * rows.design;
  const Eigen::SelfAdjointEigenSolver<MatrixXd> solver(
      MatrixXd(scales.asDiagonal() * products * scales.asDiagonal()));
  if (solver.eigenvalues()[0] < kRoundingError) {
    Index last = rows.design.cols() - 1;
    while (last > 0 && std::abs(solver.eigenvectors()(last, 0)) < 1e-3) --last;
    throw InputError(fmt::format(
        "the term '{}' follows from the others, so their effects cannot be told apart", rows.terms[last]));
  }
  return scales.asDiagonal() * solver.eigenvectors() *
         solver.eigenvalues().cwiseSqrt().cwiseInverse().asDiagonal();
}

/// A fit bends towards each cluster, and so hides some of its error. This scales the cluster's weights up by
/// as much, and leaves out what is hidden altogether. The weights are `basis` times `contrasts`.
MatrixXd unhidden_weights(const MatrixXd& basis, const MatrixXd& contrasts, const MatrixXd& weights,
                          Eigen::ArrayXd& hidden) {
  const auto is_whole = [](double leverage) { return leverage > 1 - 1e-6; };
  const auto gain = [&](double leverage) { return is_whole(leverage) ? 0 : 1 / std::sqrt(1 - leverage); };
  if (basis.rows() == 1) {
    if (is_whole(basis.squaredNorm())) hidden += weights.row(0).transpose().array().square();
    return weights * gain(basis.squaredNorm());
  }
  // The two products have the same eigenvalues, and one is the smaller.
  const bool is_short = basis.rows() <= basis.cols();
  const MatrixXd tall = is_short ? MatrixXd(basis.transpose()) : basis;
  const Eigen::SelfAdjointEigenSolver<MatrixXd> solver(MatrixXd(tall.transpose() * tall));
  MatrixXd parts = solver.eigenvectors().transpose() * (is_short ? weights : contrasts);
  for (Index part = 0; part < parts.rows(); ++part) {
    if (is_whole(solver.eigenvalues()[part])) hidden += parts.row(part).transpose().array().square();
    parts.row(part) *= gain(solver.eigenvalues()[part]);
  }
  MatrixXd scaled = solver.eigenvectors() * parts;
  return is_short ? scaled : MatrixXd(basis * scaled);
}

MatrixXd shares_in_rows(const RegressionRows& rows, Index first, Index count, const std::vector<float>& draw,
                        Index topics) {
  MatrixXd shares(count, topics);
  for (Index row = 0; row < count; ++row) {
    for (Index topic = 0; topic < topics; ++topic)
      shares(row, topic) = draw[(rows.documents[first + row] * topics) + topic];
  }
  return shares;
}

/// Sums over the clusters, for each contrast.
struct ClusterSums {
  MatrixXd variances;
  Eigen::ArrayXd hidden;
  Eigen::ArrayXd influence;
  Eigen::ArrayXd squared_influence;
};

}  // namespace

ContrastFits fit_contrasts(const RegressionRows& rows, const MatrixXd& contrasts,
                           const DocumentShares& shares, int threads) {
  constexpr Index kRowsAtOnce = 512;
  const Index topics = shares.topics;
  const auto draws = static_cast<double>(shares.draws.size());
  const MatrixXd transform = orthonormalising(rows);
  const MatrixXd basis = rows.design * transform;
  const MatrixXd in_basis = transform.transpose() * contrasts;

  std::vector<MatrixXd> coefficients(shares.draws.size(), MatrixXd::Zero(basis.cols(), topics));
  parallel_for(threads, shares.draws.size(), [&](std::size_t draw, int /*thread*/) {
    for (Index first = 0; first < basis.rows(); first += kRowsAtOnce) {
      const Index count = std::min(kRowsAtOnce, basis.rows() - first);
      const MatrixXd some = basis.middleRows(first, count);
      coefficients[draw] += some.transpose() * shares_in_rows(rows, first, count, shares.draws[draw], topics);
    }
  });

  std::vector<std::size_t> cuts{0};  // Into runs of whole clusters.
  const std::vector<Index>& starts = rows.cluster_starts;
  for (std::size_t cluster = 1; cluster < starts.size(); ++cluster) {
    if (starts[cluster] - starts[cuts.back()] >= kRowsAtOnce || cluster + 1 == starts.size())
      cuts.push_back(cluster);
  }
  const Eigen::ArrayXd zeros = Eigen::ArrayXd::Zero(contrasts.cols());
  const ClusterSums none{MatrixXd::Zero(contrasts.cols(), topics), zeros, zeros, zeros};
  ClusterSums all = none;
  std::vector<ClusterSums> by_thread(threads);
  const auto sum_run = [&](std::size_t run, int thread) {
    ClusterSums& sums = by_thread[thread] = none;
    const Index first = starts[cuts[run]];
    const Index count = starts[cuts[run + 1]] - first;
    const MatrixXd some = basis.middleRows(first, count);
    MatrixXd weights = some * in_basis;
    for (std::size_t cluster = cuts[run]; cluster < cuts[run + 1]; ++cluster) {
      auto own = weights.middleRows(starts[cluster] - first, starts[cluster + 1] - starts[cluster]);
      const Eigen::ArrayXd influence =
          own.colwise().sum().array().square() + own.colwise().squaredNorm().array();
      sums.influence += influence;
      sums.squared_influence += influence.square();
      own = unhidden_weights(basis.middleRows(starts[cluster], own.rows()), in_basis, own, sums.hidden);
    }
    const bool all_single = static_cast<std::size_t>(count) == cuts[run + 1] - cuts[run];
    MatrixXd squares = MatrixXd::Zero(count, topics);
    for (std::size_t draw = 0; draw < shares.draws.size(); ++draw) {
      const MatrixXd residuals =
          shares_in_rows(rows, first, count, shares.draws[draw], topics) - (some * coefficients[draw]);
      squares += residuals.cwiseAbs2();
      for (std::size_t cluster = cuts[run]; !all_single && cluster < cuts[run + 1]; ++cluster) {
        const Index size = starts[cluster + 1] - starts[cluster];
        const MatrixXd own_weights = weights.middleRows(starts[cluster] - first, size);
        const MatrixXd own_residuals = residuals.middleRows(starts[cluster] - first, size);
        sums.variances += MatrixXd(own_weights.transpose() * own_residuals).cwiseAbs2();
      }
    }
    if (all_single) sums.variances = MatrixXd(weights.cwiseAbs2()).transpose() * squares;
  };
  parallel_in_order(threads, cuts.size() - 1, sum_run, [&](std::size_t /*run*/, int thread) {
    all.variances += by_thread[thread].variances;
    all.hidden += by_thread[thread].hidden;
    all.influence += by_thread[thread].influence;
    all.squared_influence += by_thread[thread].squared_influence;
  });

  MatrixXd mean = MatrixXd::Zero(basis.cols(), topics);
  for (const MatrixXd& drawn : coefficients) mean += drawn / draws;
  MatrixXd between = none.variances;
  for (const MatrixXd& drawn : coefficients)
    between += MatrixXd(in_basis.transpose() * MatrixXd(drawn - mean)).cwiseAbs2() * (1 + (1 / draws)) /
               std::max(draws - 1, 1.0);

  ContrastFits fits{.values = in_basis.transpose() * mean,
                    .variances = (all.variances / draws) + between,
                    .freedom = none.variances};
  for (Index contrast = 0; contrast < contrasts.cols(); ++contrast) {
    // Carter, Schnepel and Steigerwald's effective number of clusters: few, if a few decide the contrast.
    const double clusters =
        all.influence[contrast] * all.influence[contrast] / all.squared_influence[contrast];
    const double freedom =
        std::max(std::min(clusters - 1, static_cast<double>(basis.rows() - basis.cols())), 1.0);
    for (Index topic = 0; topic < topics; ++topic) {
      const double of_draws = between(contrast, topic) / std::max(fits.variances(contrast, topic), 1e-300);
      fits.freedom(contrast, topic) =
          1 / ((std::pow(1 - of_draws, 2) / freedom) + (of_draws * of_draws / std::max(draws - 1, 1.0)));
    }
    constexpr double kMostHidden = 0.1;
    if (all.hidden[contrast] > kMostHidden * in_basis.col(contrast).squaredNorm())
      fits.variances.row(contrast).setConstant(NAN);
  }
  return fits;
}

}  // namespace lyre
