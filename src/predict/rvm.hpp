#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "predict/factor.hpp"

namespace lyre::predict {

/// All that a regression needs of some rows: the sums of z z', where z is a row's features, then its target,
/// then 1.
struct Moments {
  explicit Moments(std::size_t feature_count)
      : features(feature_count), sums((features + 2) * (features + 2)) {}

  std::size_t features;
  std::vector<double> sums;

  [[nodiscard]] double at(std::size_t row, std::size_t column) const {
    return sums[(column * (features + 2)) + row];
  }
  [[nodiscard]] double rows() const { return sums.back(); }
  /// Of a feature, or of the target, which follows the last.
  [[nodiscard]] double mean(std::size_t variable) const { return at(variable, features + 1) / rows(); }
  /// The sum of products about the means.
  [[nodiscard]] double scatter(std::size_t row, std::size_t column) const {
    return at(row, column) - (rows() * mean(row) * mean(column));
  }

  /// Adds the chosen rows of a dense matrix.
  void add(std::span<const float> matrix, std::span<const double> targets,
           std::span<const std::size_t> chosen, int threads);
};

struct NumberGuess {
  double value = 0;
  double deviation = 0;  ///< The standard deviation of the truth about it.
};

/// With x the basis's features less their means, the target is normal with mean `target_mean` + weights' x
/// and variance `noise` + x' covariance x.
struct Regression {
  std::vector<std::uint32_t> basis;
  std::vector<double> means;
  std::vector<double> weights;
  std::vector<double> covariance;  ///< Of the weights.
  double target_mean = 0;
  double noise = 0;

  [[nodiscard]] NumberGuess guess(std::span<const float> features) const;
};

/// Given the size that the basis is about to have, gives a factor with room for `capacity`, or nothing to
/// keep the one in use.
using FactorSource = std::function<std::unique_ptr<Factor<double>>(std::size_t size, std::size_t capacity)>;

/// Tipping's relevance vector machine. Each weight has a normal prior with a variance of its own, chosen to
/// maximise the evidence; most of those are zero, and the other features are the basis.
///
/// Prior variances are in units of the noise, which is then integrated out. So the matrix that is factored,
/// the basis's scatter plus the inverse prior variances, does not change as the noise falls, and features
/// that join the basis only extend it.
class RelevanceVectorMachine {
 public:
  /// `moments` has two rows or more, and outlives this. A CPU factor serves until `source` gives another.
  RelevanceVectorMachine(const Moments& moments, int threads, FactorSource source = {});

  /// Improves the basis until no change gains. A feature must add `price` to the log evidence to be in it.
  /// Call it again with a lower price to go on.
  Regression fit(double price);

 private:
  struct Projection;
  struct Move;

  [[nodiscard]] Projection project();
  [[nodiscard]] Move best_move(std::size_t feature, double sparsity, double quality, double residual) const;
  bool improve(const Projection& projection, bool in_basis);
  void refactor(const std::vector<std::uint32_t>& changed);
  [[nodiscard]] Regression posterior(const Projection& projection);

  const Moments& moments_;
  int threads_;
  FactorSource source_;
  std::size_t capacity_;
  std::unique_ptr<Factor<double>> factor_;
  std::vector<std::uint32_t> basis_;  ///< In the order of the factor.
  std::vector<double> variances_;     ///< For every feature.
  double least_scatter_ = 0;
  double price_ = 0;
};

}  // namespace lyre::predict
