#include "predict/regression.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace lyre::predict {
namespace {

/// A stricter price is preferred unless it adds more than this share to the squared error.
constexpr double kErrorForSparsity = 0.01;
constexpr std::size_t kMostKeptBytes = std::size_t{512} << 20U;

/// Sums over held-out rows.
struct HeldOutErrors {
  double squares = 0;
  double variances = 0;  ///< What the regression expected of those.

  void add(const Regression& regression, const Moments& held_out) {
    const std::size_t target = held_out.features;
    const std::size_t size = regression.basis.size();
    // The sum of products about the regression's means.
    const auto about = [&](std::size_t left, double left_mean, std::size_t right, double right_mean) {
      return held_out.scatter(left, right) +
             (held_out.rows() * (held_out.mean(left) - left_mean) * (held_out.mean(right) - right_mean));
    };
    squares += about(target, regression.target_mean, target, regression.target_mean);
    variances += held_out.rows() * regression.noise;
    for (std::size_t row = 0; row < size; ++row) {
      const std::size_t feature = regression.basis[row];
      const double mean = regression.means[row];
      squares -= 2 * regression.weights[row] * about(feature, mean, target, regression.target_mean);
      for (std::size_t column = 0; column < size; ++column) {
        const double sum = about(regression.basis[column], regression.means[column], feature, mean);
        squares += regression.weights[row] * regression.weights[column] * sum;
        variances += regression.covariance[(row * size) + column] * sum;
      }
    }
    squares = std::max(squares, 0.0);
  }
};

/// Targets of any size and offset become ones near zero, whose moments lose no digits.
struct StandardTargets {
  double middle;
  double scale;
  std::vector<double> values;

  StandardTargets(Communicator& world, std::span<const double> targets)
      : values(targets.begin(), targets.end()) {
    std::array<double, 2> sums{static_cast<double>(targets.size()), 0};
    for (const double target : targets) sums[1] += target;
    world.allreduce(sums);
    middle = sums[1] / sums[0];
    double farthest = 0;
    for (double& value : values) farthest = std::max(farthest, std::abs(value -= middle));
    scale = world.allreduced(farthest, Reduction::kMax);
    for (double& value : values) value /= scale;
  }
};

}  // namespace

RegressionFit fit_regression(Communicator& world, const NumberedRows& rows, int threads,
                             const std::function<FactorSource()>& new_source) {
  const StandardTargets targets(world, rows.targets);
  const auto moments_where = [&](const auto& is_chosen) {
    std::vector<std::size_t> chosen;
    for (std::size_t row = 0; row < rows.folds.size(); ++row) {
      if (is_chosen(rows.folds[row])) chosen.push_back(row);
    }
    Moments moments(rows.width);
    moments.add(rows.features, targets.values, chosen, threads);
    world.allreduce(moments.sums);
    return moments;
  };
  const auto moments_of = [&](std::size_t fold) {
    return moments_where([fold](std::size_t other) { return other == fold; });
  };
  // Where the folds' moments can be kept, each row's products are taken once and not twice.
  Moments all(rows.width);
  std::vector<Moments> kept;
  if (rows.fold_count * std::span(all.sums).size_bytes() <= kMostKeptBytes) {
    for (std::size_t fold = 0; fold < rows.fold_count; ++fold) {
      kept.push_back(moments_of(fold));
      std::ranges::transform(all.sums, kept.back().sums, all.sums.begin(), std::plus());
    }
  } else {
    all = moments_where([](std::size_t /*fold*/) { return true; });
  }

  // At the first price, the features that mean nothing have about one chance in twenty among them to enter.
  const std::array prices{std::max(std::log(static_cast<double>(rows.width)), 3.0), 1.5, 0.25};
  std::array<HeldOutErrors, prices.size()> errors;
  HeldOutErrors baseline;
  for (std::size_t fold = 0; fold < rows.fold_count; ++fold) {
    const Moments held_out = kept.empty() ? moments_of(fold) : std::move(kept[fold]);
    world.agree([&] {
      if (!world.is_root()) return;
      Moments rest = all;
      for (std::size_t at = 0; at < rest.sums.size(); ++at) rest.sums[at] -= held_out.sums[at];
      Regression mean_alone;
      mean_alone.target_mean = rest.mean(rows.width);
      baseline.add(mean_alone, held_out);
      RelevanceVectorMachine machine(rest, threads, new_source());
      for (std::size_t at = 0; at < prices.size(); ++at) errors[at].add(machine.fit(prices[at]), held_out);
    });
  }

  RegressionFit fit;
  world.agree([&] {
    if (!world.is_root()) return;
    const double least = std::ranges::min(errors, {}, &HeldOutErrors::squares).squares;
    RelevanceVectorMachine machine(all, threads, new_source());
    std::size_t chosen = 0;
    for (;; ++chosen) {
      fit.regression = machine.fit(prices[chosen]);
      if (errors[chosen].squares <= (1 + kErrorForSparsity) * least) break;
    }
    const auto [squares, variances] = errors[chosen];
    const double widening = variances > 0 ? std::max(squares / variances, 1.0) : 1;
    Regression& regression = fit.regression;
    regression.target_mean = targets.middle + (targets.scale * regression.target_mean);
    for (double& weight : regression.weights) weight *= targets.scale;
    const double variance_scale = widening * targets.scale * targets.scale;
    regression.noise *= variance_scale;
    for (double& entry : regression.covariance) entry *= variance_scale;
    fit.error = targets.scale * std::sqrt(squares / all.rows());
    fit.baseline_error = targets.scale * std::sqrt(baseline.squares / all.rows());
  });
  return fit;
}

}  // namespace lyre::predict
