// With C = I + the sum over the basis of variance x x', and t the target, the log evidence is
//
//     -log |C| / 2 - (rows - 1) log (t' C^-1 t) / 2
//
// Tipping and Faul (2003) showed that its best value in one feature's variance follows from that feature's
// sparsity x' C^-1 x and quality x' C^-1 t. Here the factor gives those for all the features, the most
// promising block of them is settled among itself, and the factor is brought up to date once for the block.
#include "predict/rvm.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "predict/cpu_factor.hpp"

namespace lyre::predict {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;

/// In nats. A change that gains less moves a weight by a small part of its error bar.
constexpr double kLeastEvidence = 1e-3;
/// A cap on a prior variance times its feature's scatter. Noise-free data would cancel every digit without
/// it.
constexpr double kMostSignalToNoise = 1e8;
/// A sum of squares that has shrunk to this share is rounding error.
constexpr double kRoundingShare = 1e-12;
/// An unused topic's proportion barely moves, and then with the document's length. A huge weight could fit
/// that, and would be wildly wrong for the first document to use the topic. So a feature must vary as much as
/// if one row had a tenth of it, or failing that a tenth as much as the average feature.
constexpr double kLeastScatter = 0.01;
constexpr double kLeastShareOfMeanScatter = 0.1;
constexpr std::size_t kMovesForEachMember = 20;
constexpr std::size_t kMostRounds = 1000;

/// Adds scale columns' columns to the upper half of a symmetric matrix.
void add_gram(Eigen::Ref<MatrixXd> sums, double scale, const MatrixXd& columns, int threads) {
  if (columns.rows() == 0) return;
  for_each_slice(sums.cols(), threads, [&](Index first, Index count) {
    add_cross_product(sums.block(0, first, first + count, count), scale, columns.leftCols(first + count),
                      columns.middleCols(first, count));
  });
}

void mirror_upper_half(Eigen::Ref<MatrixXd> matrix) {
  for (Index column = 0; column < matrix.cols(); ++column) {
    for (Index row = 0; row < column; ++row) matrix(column, row) = matrix(row, column);
  }
}

/// Multiplies by D^-1/2 L^-1, after which products of columns are products under A^-1.
void whiten(Factor<double>& factor, MatrixXd& columns) {
  factor.solve_lower({columns.data(), static_cast<std::size_t>(columns.size())});
  const std::vector<double> pivots = factor.pivots();
  const Eigen::ArrayXd scales = Eigen::Map<const Eigen::ArrayXd>(pivots.data(), columns.rows()).rsqrt();
  columns.array().colwise() *= scales;
}

}  // namespace

std::unique_ptr<Factor<double>> make_cpu_factor(std::size_t capacity, int threads) {
  return std::make_unique<CpuFactor>(capacity, threads);
}

void Moments::add(std::span<const float> matrix, std::span<const double> targets,
                  std::span<const std::size_t> chosen, int threads) {
  constexpr std::size_t kRowsInPiece = 512;
  const auto last = static_cast<Index>(features + 1);
  Eigen::Map<MatrixXd> all(sums.data(), last + 1, last + 1);
  for (std::size_t first = 0; first < chosen.size(); first += kRowsInPiece) {
    MatrixXd piece(std::min(kRowsInPiece, chosen.size() - first), last + 1);
    for (Index at = 0; at < piece.rows(); ++at) {
      const std::size_t row = chosen[first + at];
      for (Index column = 0; column + 1 < last; ++column)
        piece(at, column) = matrix[(row * features) + column];
      piece(at, last - 1) = targets[row];
      piece(at, last) = 1;
    }
    add_gram(all, 1, piece, threads);
  }
  mirror_upper_half(all);
}

NumberGuess Regression::guess(std::span<const float> features) const {
  std::vector<double> centred(basis.size());
  for (std::size_t at = 0; at < basis.size(); ++at) centred[at] = features[basis[at]] - means[at];
  double value = target_mean;
  double variance = 0;
  for (std::size_t row = 0; row < basis.size(); ++row) {
    value += weights[row] * centred[row];
    for (std::size_t column = 0; column < basis.size(); ++column) {
      variance += centred[row] * covariance[(row * basis.size()) + column] * centred[column];
    }
  }
  return {.value = value, .deviation = std::sqrt(noise + std::max(variance, 0.0))};
}

/// The scatter of the basis with every feature and the target, whitened.
struct RelevanceVectorMachine::Projection {
  MatrixXd columns;

  /// x' C^-1 y for two features, or the target.
  [[nodiscard]] double product(const Moments& moments, std::size_t left, std::size_t right) const {
    return moments.scatter(left, right) -
           columns.col(static_cast<Index>(left)).dot(columns.col(static_cast<Index>(right)));
  }
};

struct RelevanceVectorMachine::Move {
  std::size_t feature = 0;
  double variance = 0;
  double gain = 0;
};

RelevanceVectorMachine::RelevanceVectorMachine(const Moments& moments, int threads, FactorSource source)
    : moments_(moments),
      threads_(threads),
      source_(std::move(source)),
      // With a feature for nearly every row, the evidence would favour no noise at all.
      capacity_(std::min(moments.features, static_cast<std::size_t>(moments.rows() - 1) / 2)),
      factor_(make_cpu_factor(capacity_, threads)),
      variances_(moments.features) {
  double scatters = 0;
  for (std::size_t feature = 0; feature < moments.features; ++feature)
    scatters += moments.scatter(feature, feature);
  least_scatter_ =
      std::min(kLeastScatter, kLeastShareOfMeanScatter * scatters / static_cast<double>(moments.features));
}

Regression RelevanceVectorMachine::fit(double price) {
  price_ = price;
  for (std::size_t round = 0;; ++round) {
    const Projection projection = project();
    // Growth comes first, since only a revision makes the factor go back.
    const bool moved = round < kMostRounds &&
                       (improve(projection, /*in_basis=*/false) || improve(projection, /*in_basis=*/true));
    if (!moved) return posterior(projection);
  }
}

RelevanceVectorMachine::Projection RelevanceVectorMachine::project() {
  Projection projection{MatrixXd(basis_.size(), moments_.features + 1)};
  MatrixXd& columns = projection.columns;
  std::vector<double> sums;
  sums.reserve(basis_.size());
  for (const std::uint32_t feature : basis_) sums.push_back(moments_.at(feature, moments_.features + 1));
  for_each_slice(columns.cols(), threads_, [&](Index first, Index count) {
    for (Index column = first; column < first + count; ++column) {
      const double mean = moments_.mean(column);
      for (Index row = 0; row < columns.rows(); ++row) {
        columns(row, column) = moments_.at(basis_[row], column) - (sums[row] * mean);
      }
    }
  });
  whiten(*factor_, columns);
  return projection;
}

RelevanceVectorMachine::Move RelevanceVectorMachine::best_move(std::size_t feature, double sparsity,
                                                               double quality, double residual) const {
  const double old = variances_[feature];
  const double scatter = moments_.scatter(feature, feature);
  const double rest = 1 - (old * sparsity);
  const std::size_t target = moments_.features;
  if (std::min(scatter, sparsity) <= kRoundingShare * moments_.at(feature, feature) || rest <= 0 ||
      residual <= kRoundingShare * moments_.at(target, target)) {
    return {.feature = feature, .variance = old};
  }
  // As they would be without this feature.
  const double own_sparsity = sparsity / rest;
  const double own_quality = quality / rest;
  const double own_residual = residual + (old * quality * own_quality);
  const double explained =
      std::min(own_quality * own_quality / (own_sparsity * own_residual), 1 - kRoundingShare);

  const double freedom = moments_.rows() - 1;
  const auto worth = [&](double variance) {
    if (variance == 0) return 0.0;
    const double signal = variance * own_sparsity;
    return (-(std::log1p(signal) + (freedom * std::log1p(-explained * signal / (1 + signal)))) / 2) - price_;
  };
  double best = std::clamp(((freedom * explained) - 1) / ((1 - explained) * own_sparsity), 0.0,
                           kMostSignalToNoise / scatter);
  if (worth(best) <= 0) best = 0;
  return {.feature = feature, .variance = best, .gain = worth(best) - worth(old)};
}

bool RelevanceVectorMachine::improve(const Projection& projection, bool in_basis) {
  const std::size_t target = moments_.features;
  const double residual = projection.product(moments_, target, target);
  std::vector<Move> block;
  for (std::size_t feature = 0; feature < moments_.features; ++feature) {
    if ((variances_[feature] > 0) != in_basis || moments_.scatter(feature, feature) < least_scatter_)
      continue;
    const Move move = best_move(feature, projection.product(moments_, feature, feature),
                                projection.product(moments_, feature, target), residual);
    if (in_basis || move.gain > kLeastEvidence) block.push_back(move);
  }
  std::ranges::stable_sort(block, std::greater(), &Move::gain);
  block.resize(std::min({block.size(), kFactorBlock, in_basis ? capacity_ : capacity_ - basis_.size()}));
  if (block.empty() || block[0].gain <= kLeastEvidence) return false;

  // The block's and the target's products under C^-1, which each move changes by a matrix of rank one.
  const auto last = static_cast<Index>(block.size());
  const auto variable = [&](Index at) { return at == last ? target : block[at].feature; };
  MatrixXd products(last + 1, last + 1);
  MatrixXd columns(projection.columns.rows(), last + 1);
  for (Index column = 0; column <= last; ++column) {
    columns.col(column) = projection.columns.col(static_cast<Index>(variable(column)));
    for (Index row = 0; row <= last; ++row)
      products(row, column) = moments_.scatter(variable(row), variable(column));
  }
  add_gram(products, -1, columns, threads_);
  mirror_upper_half(products);

  std::vector<std::uint32_t> changed;
  for (std::size_t moves = 0; moves < kMovesForEachMember * block.size(); ++moves) {
    for (Index at = 0; at < last; ++at) {
      block[at] = best_move(block[at].feature, products(at, at), products(at, last), products(last, last));
    }
    const Index chosen = std::ranges::max_element(block, {}, &Move::gain) - block.begin();
    const Move& move = block[chosen];
    if (move.gain <= kLeastEvidence) break;
    const double change = move.variance - std::exchange(variances_[move.feature], move.variance);
    const Eigen::VectorXd pivot = products.col(chosen);
    const double scale = change / (1 + (change * pivot(chosen)));
    for (Index column = 0; column <= last; ++column) products.col(column) -= scale * pivot(column) * pivot;
    if (std::ranges::count(changed, move.feature) == 0) changed.push_back(move.feature);
  }
  refactor(changed);
  return !changed.empty();
}

// Changed features go last, so those that have settled gather in the part of the factor that is kept.
void RelevanceVectorMachine::refactor(const std::vector<std::uint32_t>& changed) {
  factor_->truncate(std::ranges::find_first_of(basis_, changed) - basis_.begin());
  std::erase_if(basis_, [&](std::uint32_t feature) { return std::ranges::count(changed, feature) != 0; });
  for (const std::uint32_t feature : changed) {
    if (variances_[feature] > 0) basis_.push_back(feature);
  }
  if (auto other = source_ ? source_(basis_.size(), capacity_) : nullptr) factor_ = std::move(other);

  const std::size_t size = basis_.size();
  const std::size_t kept = factor_->size();
  std::vector<double> columns(size * (size - kept));
  for (std::size_t column = kept; column < size; ++column) {
    double* const entries = &columns[(column - kept) * size];
    for (std::size_t row = 0; row <= column; ++row)
      entries[row] = moments_.scatter(basis_[row], basis_[column]);
    entries[column] += 1 / variances_[basis_[column]];
  }
  factor_->extend(columns.data(), size, size - kept);
}

Regression RelevanceVectorMachine::posterior(const Projection& projection) {
  const std::size_t target = moments_.features;
  const auto size = static_cast<Index>(basis_.size());
  const double noise = std::max(projection.product(moments_, target, target), 0.0) / (moments_.rows() - 1);
  Regression result{.basis = basis_,
                    .means = {},
                    .weights = {},
                    .covariance = std::vector<double>(size * size),
                    .target_mean = moments_.mean(target),
                    // With the doubt about the target's mean.
                    .noise = noise * (1 + (1 / moments_.rows()))};
  MatrixXd root = MatrixXd::Identity(size, size);
  whiten(*factor_, root);
  for (Index at = 0; at < size; ++at) {
    result.means.push_back(moments_.mean(basis_[at]));
    result.weights.push_back(root.col(at).dot(projection.columns.col(static_cast<Index>(target))));
  }
  Eigen::Map<MatrixXd> covariance(result.covariance.data(), size, size);
  add_gram(covariance, noise, root, threads_);
  mirror_upper_half(covariance);
  return result;
}

}  // namespace lyre::predict
