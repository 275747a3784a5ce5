#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "lyre/error.hpp"

namespace lyre::predict {

inline constexpr std::size_t kFactorBlock = 256;

/// A = L D L' for a positive definite matrix that gains rows and columns, after Yang, Liang, Jenkins,
/// Peterson and Li. L has ones on its diagonal. A block of columns (P above C) costs one triangular solve and
/// a small factorisation, and changes nothing that is already there:
///
///     L's new rows = (D^-1 L^-1 P)'        the new corner = the factor of C - P' A^-1 P
///
/// Matrices are stored column after column.
template <typename Real>
class Factor {
 public:
  Factor() = default;
  Factor(const Factor&) = delete;
  Factor& operator=(const Factor&) = delete;
  Factor(Factor&&) = delete;
  Factor& operator=(Factor&&) = delete;
  virtual ~Factor() = default;

  [[nodiscard]] std::size_t size() const { return size_; }

  /// `columns` has the new columns of A, each `stride` after the last. Nothing below the diagonal matters.
  void extend(const Real* columns, std::size_t stride, std::size_t count) {
    for (std::size_t first = 0; first < count; first += kFactorBlock) {
      const std::size_t block = std::min(kFactorBlock, count - first);
      if (!extend_by_block(columns + (first * stride), stride, block)) {
        throw Error("cannot factor a matrix that is not positive definite");
      }
      size_ += block;
    }
  }
  /// Keeps the factor of A's first rows and columns.
  void truncate(std::size_t size) { size_ = std::min(size_, size); }

  /// Multiplies columns of size() elements by L^-1, in place.
  virtual void solve_lower(std::span<Real> columns) = 0;
  /// D's diagonal.
  [[nodiscard]] virtual std::vector<Real> pivots() const = 0;

 private:
  /// Returns whether every pivot was positive.
  virtual bool extend_by_block(const Real* columns, std::size_t stride, std::size_t count) = 0;

  std::size_t size_ = 0;
};

/// A factor may grow to `capacity`.
std::unique_ptr<Factor<double>> make_cpu_factor(std::size_t capacity, int threads);

/// Throws an InputError if the GPU cannot be used or is too small.
template <typename Real>
std::unique_ptr<Factor<Real>> make_gpu_factor(std::size_t capacity, int device);

}  // namespace lyre::predict
