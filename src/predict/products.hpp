#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "predict/loss.hpp"
#include "predict/sparse_matrix.hpp"

namespace lyre::predict {

enum class Storage : std::uint8_t { kByDensity, kDense, kSparse };

/// One pass over the matrix serves up to so many vectors.
inline constexpr std::size_t kMostVectors = 32;

/// A product takes one vector, or a multiple of four.
constexpr std::size_t padded_vectors(std::size_t vectors) { return vectors == 1 ? 1 : (vectors + 3) / 4 * 4; }

/// One rank's rows X, held where they are multiplied. Several vectors are interleaved: first the first
/// element of each.
class Products {
 public:
  Products(std::size_t rows, std::size_t width) : rows_(rows), width_(width) {}
  Products(const Products&) = delete;
  Products& operator=(const Products&) = delete;
  Products(Products&&) = delete;
  Products& operator=(Products&&) = delete;
  virtual ~Products() = default;

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t width() const { return width_; }
  [[nodiscard]] virtual std::string description() const = 0;

  /// scores = X weights
  virtual void multiply(std::span<const float> weights, std::size_t vectors, std::span<float> scores) = 0;
  /// sums = X' slopes
  virtual void multiply_transposed(std::span<const float> slopes, std::size_t vectors,
                                   std::span<float> sums) = 0;

  /// One for each row, or kLeftOut.
  virtual void set_labels(std::span<const std::int32_t> labels) = 0;
  /// Both products with the loss between them: for each vector, the sum of the rows' losses and its gradient.
  /// Vector v tells the label positives[v] from the rest.
  virtual void evaluate(Loss loss, std::span<const std::int32_t> positives, std::span<const float> weights,
                        std::span<double> losses, std::span<float> gradients) = 0;

 private:
  std::size_t rows_;
  std::size_t width_;
};

/// The results do not depend on the number of threads.
std::unique_ptr<Products> make_cpu_products(const SparseMatrix& matrix, int threads,
                                            Storage storage = Storage::kByDensity);

/// Throws an InputError if the GPU cannot be used or is too small.
std::unique_ptr<Products> make_gpu_products(const SparseMatrix& matrix, int device,
                                            Storage storage = Storage::kByDensity);

}  // namespace lyre::predict
