#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "predict/products.hpp"

namespace lyre::predict {
namespace {

/// Dense measures faster from a density of 0.55 with one vector, and of 0.85 with twenty.
constexpr double kCpuDenseFrom = 0.7;
/// A slab's slopes stay in cache while its columns pass. A sparse one is longer, as each has all the columns.
constexpr std::size_t kRowsInDenseSlab = std::size_t{1} << 13U;
constexpr std::size_t kRowsInSparseSlab = std::size_t{1} << 16U;
constexpr std::size_t kEntriesInTask = std::size_t{1} << 14U;

using Four = float __attribute__((vector_size(16)));

/// One row of a matrix. A dense one has no columns.
struct MatrixRow {
  const float* values;
  const std::uint32_t* columns;
  std::size_t size;
};

void add_dot(MatrixRow row, const float* in, float* out) {
  float sum = 0;
  if (row.columns == nullptr) {
#pragma omp simd reduction(+ : sum) simdlen(16)
    for (std::size_t at = 0; at < row.size; ++at) sum += row.values[at] * in[at];
  } else {
#pragma omp simd reduction(+ : sum)
    for (std::size_t at = 0; at < row.size; ++at) sum += row.values[at] * in[row.columns[at]];
  }
  *out += sum;
}

/// With the number of vectors fixed, the sums stay in registers.
template <std::size_t kFours>
void add_dots(MatrixRow row, const float* in, float* out) {
  Four sums[kFours] = {};
  for (std::size_t at = 0; at < row.size; ++at) {
    const float* const factors = in + (4 * kFours * (row.columns == nullptr ? at : row.columns[at]));
    for (std::size_t four = 0; four < kFours; ++four) {
      Four loaded;
      std::memcpy(&loaded, factors + (4 * four), sizeof(loaded));
      sums[four] += row.values[at] * loaded;
    }
  }
  for (std::size_t four = 0; four < kFours; ++four) {
    for (std::size_t lane = 0; lane < 4; ++lane) out[(4 * four) + lane] += sums[four][lane];
  }
}

constexpr std::array kAddDots{add_dot,     add_dots<1>, add_dots<2>, add_dots<3>, add_dots<4>,
                              add_dots<5>, add_dots<6>, add_dots<7>, add_dots<8>};
static_assert(kAddDots.size() == 1 + (kMostVectors / 4));

/// A matrix whose rows are cut into tasks of about equal work.
class Panel {
 public:
  Panel(SparseMatrix matrix, bool dense) : matrix_(std::move(matrix)), dense_(dense) {
    if (dense) {
      matrix_.values = matrix_.dense();
      matrix_.columns = std::vector<std::uint32_t>();
      for (std::size_t row = 0; row <= matrix_.rows(); ++row) matrix_.offsets[row] = row * matrix_.width;
    }
    for (std::size_t row = 1; row <= matrix_.rows(); ++row) {
      const std::size_t entries = matrix_.offsets[row] - matrix_.offsets[starts_.back()];
      if (entries >= kEntriesInTask || row == matrix_.rows()) starts_.push_back(row);
    }
  }

  [[nodiscard]] std::size_t tasks() const { return starts_.size() - 1; }
  [[nodiscard]] std::size_t start(std::size_t task) const { return starts_[task]; }

  /// out += this in, for the rows of one task.
  void add_product(std::size_t task, const float* in, std::size_t vectors, float* out) const {
    const auto add = kAddDots[vectors / 4];
    for (std::size_t row = start(task); row < start(task + 1); ++row) {
      const std::uint64_t first = matrix_.offsets[row];
      const MatrixRow entries{.values = matrix_.values.data() + first,
                              .columns = dense_ ? nullptr : matrix_.columns.data() + first,
                              .size = matrix_.offsets[row + 1] - first};
      if (entries.size != 0) add(entries, in, out + (row * vectors));
    }
  }

 private:
  SparseMatrix matrix_;
  bool dense_;
  std::vector<std::size_t> starts_{0};
};

/// Each slab of rows is also kept transposed, so that in both products a thread gathers sums of its own.
class CpuProducts final : public Products {
 public:
  CpuProducts(const SparseMatrix& matrix, int threads, bool dense)
      : Products(matrix.rows(), matrix.width), threads_(threads), dense_(dense) {
    const std::size_t slab_rows = dense ? kRowsInDenseSlab : kRowsInSparseSlab;
    for (std::size_t first = 0; first < rows(); first += slab_rows) {
      SparseMatrix part = matrix.slice(first, std::min(first + slab_rows, rows()));
      Panel transposed(part.transposed(), dense);
      slabs_.push_back({first, Panel(std::move(part), dense), std::move(transposed)});
    }
  }

  [[nodiscard]] std::string description() const override {
    return fmt::format("{} on the CPU, {} thread{}", dense_ ? "dense" : "sparse", threads_,
                       threads_ == 1 ? "" : "s");
  }

  void multiply(std::span<const float> weights, std::size_t vectors, std::span<float> scores) override {
    std::ranges::fill(scores, 0);
    for (const Slab& slab : slabs_) {
      add_product(slab.plain, weights.data(), vectors, &scores[slab.first_row * vectors]);
    }
  }

  void multiply_transposed(std::span<const float> slopes, std::size_t vectors,
                           std::span<float> sums) override {
    std::ranges::fill(sums, 0);
    for (const Slab& slab : slabs_) {
      add_product(slab.transposed, &slopes[slab.first_row * vectors], vectors, sums.data());
    }
  }

  void set_labels(std::span<const std::int32_t> labels) override {
    labels_.assign(labels.begin(), labels.end());
  }

  void evaluate(Loss loss, std::span<const std::int32_t> positives, std::span<const float> weights,
                std::span<double> losses, std::span<float> gradients) override {
    const std::size_t vectors = positives.size();
    std::ranges::fill(losses, 0);
    std::ranges::fill(gradients, 0);
    for (const Slab& slab : slabs_) {
      const Panel& plain = slab.plain;
      slopes_.assign(plain.start(plain.tasks()) * vectors, 0);
      task_losses_.assign(plain.tasks(), {});
#pragma omp parallel for num_threads(threads_) schedule(dynamic) if (plain.tasks() > 1)
      for (std::size_t task = 0; task < plain.tasks(); ++task) {
        plain.add_product(task, weights.data(), vectors, slopes_.data());
        for (std::size_t row = plain.start(task); row < plain.start(task + 1); ++row) {
          const std::int32_t label = labels_[slab.first_row + row];
          for (std::size_t vector = 0; vector < vectors; ++vector) {
            float& cell = slopes_[(row * vectors) + vector];
            const LossAndSlope found = loss_at(loss, cell, label, positives[vector]);
            task_losses_[task][vector] += found.loss;
            cell = found.slope;
          }
        }
      }
      for (const auto& sums : task_losses_) {
        for (std::size_t vector = 0; vector < vectors; ++vector) losses[vector] += sums[vector];
      }
      add_product(slab.transposed, slopes_.data(), vectors, gradients.data());
    }
  }

 private:
  struct Slab {
    std::size_t first_row;
    Panel plain;
    Panel transposed;
  };

  void add_product(const Panel& panel, const float* in, std::size_t vectors, float* out) const {
#pragma omp parallel for num_threads(threads_) schedule(dynamic) if (panel.tasks() > 1)
    for (std::size_t task = 0; task < panel.tasks(); ++task) panel.add_product(task, in, vectors, out);
  }

  int threads_;
  bool dense_;
  std::vector<Slab> slabs_;
  std::vector<std::int32_t> labels_;
  std::vector<float> slopes_;
  std::vector<std::array<double, kMostVectors>> task_losses_;
};

}  // namespace

std::unique_ptr<Products> make_cpu_products(const SparseMatrix& matrix, int threads, Storage storage) {
  const bool dense =
      storage == Storage::kByDensity ? matrix.density() >= kCpuDenseFrom : storage == Storage::kDense;
  return std::make_unique<CpuProducts>(matrix, threads, dense);
}

}  // namespace lyre::predict
