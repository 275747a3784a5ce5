#pragma once

// Eigen is slow to compile, so only rvm.cpp includes this.

// The threads are ours.
#define EIGEN_DONT_PARALLELIZE
#include <Eigen/Core>

#include "predict/factor.hpp"

namespace lyre::predict {

/// out += scale left' right. Every product comes here, so that it is compiled once.
inline void add_cross_product(Eigen::Ref<Eigen::MatrixXd> out, double scale,
                              const Eigen::Ref<const Eigen::MatrixXd>& left,
                              const Eigen::Ref<const Eigen::MatrixXd>& right) {
  out.noalias() += scale * left.transpose() * right;
}

/// Calls work(first, count) for slices of some columns. The slices do not depend on the threads.
template <typename Work>
void for_each_slice(Eigen::Index columns, int threads, Work work) {
  const Eigen::Index slice = columns <= 512 ? 16 : 64;
#pragma omp parallel for num_threads(threads) schedule(dynamic) if (columns > slice)
  for (Eigen::Index first = 0; first < columns; first += slice) work(first, std::min(slice, columns - first));
}

class CpuFactor final : public Factor<double> {
 public:
  CpuFactor(Eigen::Index capacity, int threads)
      : upper_(capacity, capacity), pivots_(capacity), threads_(threads) {}

  void solve_lower(std::span<double> columns) override {
    if (columns.empty()) return;
    solve(Eigen::Map<Matrix>(columns.data(), known(), static_cast<Index>(columns.size()) / known()));
  }

  [[nodiscard]] std::vector<double> pivots() const override {
    return {pivots_.data(), pivots_.data() + known()};
  }

 private:
  using Index = Eigen::Index;
  using Matrix = Eigen::MatrixXd;

  [[nodiscard]] Index known() const { return static_cast<Index>(size()); }

  void solve(Eigen::Ref<Matrix> columns) const {
    const auto lower = upper_.topLeftCorner(known(), known()).transpose();
    for_each_slice(columns.cols(), threads_, [&](Index first, Index count) {
      lower.triangularView<Eigen::UnitLower>().solveInPlace(columns.middleCols(first, count));
    });
  }

  bool extend_by_block(const double* columns, std::size_t stride, std::size_t count) override {
    const Index old = known();
    const auto added = static_cast<Index>(count);
    for (Index column = 0; column < added; ++column) {
      std::copy_n(columns + (column * stride), old + column + 1, &upper_(0, old + column));
      std::fill_n(&upper_(old + column, old + column) + 1, added - column - 1, 0.0);
    }
    auto above = upper_.block(0, old, old, added);
    auto corner = upper_.block(old, old, added, added);
    if (old > 0) {
      solve(above);
      const Matrix solved = above;
      above.array().colwise() /= pivots_.head(old).array();
      for_each_slice(added, threads_, [&](Index first, Index width) {
        add_cross_product(corner.block(0, first, first + width, width), -1, solved.leftCols(first + width),
                          above.middleCols(first, width));
      });
    }
    // The same step, a column at a time. Eigen's own LDLT would reorder the columns.
    for (Index column = 0; column < added; ++column) {
      auto entries = corner.col(column);
      for (Index row = 1; row < column; ++row)
        entries(row) -= corner.col(row).head(row).dot(entries.head(row));
      double& pivot = pivots_(old + column) = entries(column);
      for (Index row = 0; row < column; ++row) {
        const double scaled = entries(row) / pivots_(old + row);
        pivot -= scaled * entries(row);
        entries(row) = scaled;
      }
      if (!(pivot > 0)) return false;
    }
    return true;
  }

  Matrix upper_;  ///< L', above the diagonal.
  Eigen::VectorXd pivots_;
  int threads_;
};

}  // namespace lyre::predict
