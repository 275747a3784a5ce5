#include <fmt/format.h>

#include <climits>
#include <optional>

#include "lyre/error.hpp"
#include "predict/device/kernels.hpp"
#include "predict/device/libraries.hpp"
#include "predict/products.hpp"

namespace lyre::predict {
namespace {

/// cuBLAS overtakes cuSPARSE at a density of 0.25 with one vector, and of 0.05 with twenty.
constexpr double kGpuDenseFrom = 0.1;
constexpr float kUnit = 1;
constexpr float kNothing = 0;

/// A matrix for cuSPARSE, with the memory that its products read and write.
class SparseOperator {
 public:
  SparseOperator(const SparseMatrix& matrix, float* in, float* out, const gpu::Stream& stream)
      : handle_(sparse_on(stream)),
        offsets_({matrix.offsets.begin(), matrix.offsets.end()}, stream),
        columns_(matrix.columns, stream),
        values_(matrix.values, stream) {
    const SparseLibrary& library = sparse();
    const auto rows = static_cast<std::int64_t>(matrix.rows());
    const auto width = static_cast<std::int64_t>(matrix.width);
    matrix_ = own<cusparseSpMatDescr_t>(library.cusparseCreateCsr, library.cusparseDestroySpMat, rows, width,
                                        matrix.values.size(), offsets_.data(), columns_.data(),
                                        values_.data(), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                                        CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F);
    const auto vector = [&](std::int64_t size, float* values) {
      return own<cusparseDnVecDescr_t>(library.cusparseCreateDnVec, library.cusparseDestroyDnVec, size,
                                       values, CUDA_R_32F);
    };
    const auto interleaved = [&](std::int64_t size, std::int64_t vectors, float* values) {
      return own<cusparseDnMatDescr_t>(library.cusparseCreateDnMat, library.cusparseDestroyDnMat, size,
                                       vectors, vectors, values, CUDA_R_32F, CUSPARSE_ORDER_ROW);
    };
    one_ = {vector(width, in), vector(rows, out)};
    std::size_t bytes = 0;
    call_for_one(library.cusparseSpMV_bufferSize, &bytes);
    scratch_for_one_ = DeviceArray<char>(bytes);
    std::size_t most_bytes = 0;
    for (std::size_t vectors = 4; vectors <= kMostVectors; vectors += 4) {
      const auto count = static_cast<std::int64_t>(vectors);
      several_.emplace_back(interleaved(width, count, in), interleaved(rows, count, out));
      call_for_several(library.cusparseSpMM_bufferSize, vectors, &bytes);
      most_bytes = std::max(most_bytes, bytes);
    }
    scratch_for_several_ = DeviceArray<char>(most_bytes);
  }

  void multiply(std::size_t vectors) const {
    if (vectors == 1) {
      call_for_one(sparse().cusparseSpMV, scratch_for_one_.data());
    } else {
      call_for_several(sparse().cusparseSpMM, vectors, scratch_for_several_.data());
    }
  }

 private:
  template <typename Function, typename Last>
  void call_for_one(Function function, Last last) const {
    check_library(
        function(handle_.get(), CUSPARSE_OPERATION_NON_TRANSPOSE, &kUnit, matrix_.get(), one_.first.get(),
                 &kNothing, one_.second.get(), CUDA_R_32F, CUSPARSE_SPMV_CSR_ALG1, last),
        "multiply a sparse matrix by a vector");
  }

  template <typename Function, typename Last>
  void call_for_several(Function function, std::size_t vectors, Last last) const {
    const auto& [in, out] = several_[(vectors / 4) - 1];
    check_library(
        function(handle_.get(), CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_NON_TRANSPOSE, &kUnit,
                 matrix_.get(), in.get(), &kNothing, out.get(), CUDA_R_32F, CUSPARSE_SPMM_CSR_ALG2, last),
        "multiply a sparse matrix by vectors");
  }

  Owned<cusparseHandle_t> handle_;
  DeviceArray<std::int32_t> offsets_;
  DeviceArray<std::uint32_t> columns_;
  DeviceArray<float> values_;
  DeviceArray<char> scratch_for_one_;
  DeviceArray<char> scratch_for_several_;
  Owned<cusparseSpMatDescr_t> matrix_;
  std::pair<Owned<cusparseDnVecDescr_t>, Owned<cusparseDnVecDescr_t>> one_;
  std::vector<std::pair<Owned<cusparseDnMatDescr_t>, Owned<cusparseDnMatDescr_t>>> several_;
};

/// The matrix and the labels stay on the card. A step sends the weights, and fetches the gradients.
class GpuProducts final : public Products {
 public:
  GpuProducts(const SparseMatrix& matrix, std::string card, bool dense)
      : Products(matrix.rows(), matrix.width),
        card_(std::move(card)),
        by_column_(width() * kMostVectors),
        by_row_(rows() * kMostVectors),
        labels_(rows()) {
    // cuSPARSE may scale what is there by zero, which a stray NaN would survive.
    stream_.zero(by_column_.data(), width() * kMostVectors);
    stream_.zero(by_row_.data(), rows() * kMostVectors);
    if (dense) {
      blas_ = blas_on(stream_);
      cells_ = DeviceArray<float>(matrix.dense(), stream_);
    } else {
      // cuSPARSE's own transposed product scatters with atomic additions.
      plain_.emplace(matrix, by_column_.data(), by_row_.data(), stream_);
      transposed_.emplace(matrix.transposed(), by_row_.data(), by_column_.data(), stream_);
    }
  }

  [[nodiscard]] std::string description() const override {
    return fmt::format("{} on the {}", plain_ ? "sparse" : "dense", card_);
  }

  void multiply(std::span<const float> weights, std::size_t vectors, std::span<float> scores) override {
    stream_.copy(weights.data(), by_column_.data(), weights.size());
    product(/*transposed=*/false, vectors);
    stream_.copy(by_row_.data(), scores.data(), scores.size());
    stream_.finish();
  }

  void multiply_transposed(std::span<const float> slopes, std::size_t vectors,
                           std::span<float> sums) override {
    stream_.copy(slopes.data(), by_row_.data(), slopes.size());
    product(/*transposed=*/true, vectors);
    stream_.copy(by_column_.data(), sums.data(), sums.size());
    stream_.finish();
  }

  void set_labels(std::span<const std::int32_t> labels) override {
    stream_.copy(labels.data(), labels_.data(), labels.size());
    stream_.finish();
  }

  void evaluate(Loss loss, std::span<const std::int32_t> positives, std::span<const float> weights,
                std::span<double> losses, std::span<float> gradients) override {
    stream_.copy(positives.data(), positives_.data(), positives.size());
    stream_.copy(weights.data(), by_column_.data(), weights.size());
    product(/*transposed=*/false, positives.size());
    scores_to_slopes(stream_.get(), {.loss = loss,
                                     .rows = rows(),
                                     .vectors = static_cast<unsigned>(positives.size()),
                                     .labels = labels_.data(),
                                     .positives = positives_.data(),
                                     .scores = by_row_.data(),
                                     .block_losses = block_losses_.data(),
                                     .losses = losses_.data()});
    product(/*transposed=*/true, positives.size());
    stream_.copy(by_column_.data(), gradients.data(), gradients.size());
    stream_.copy(losses_.data(), losses.data(), losses.size());
    stream_.finish();
  }

 private:
  void product(bool transposed, std::size_t vectors) const {
    if (plain_) {
      (transposed ? transposed_ : plain_)->multiply(vectors);
      return;
    }
    // cuBLAS stores by column, so it sees X' in the cells, and a row for each of the interleaved vectors.
    const auto count = static_cast<int>(vectors);
    const auto row_count = static_cast<int>(rows());
    const auto column_count = static_cast<int>(width());
    const float* const in = (transposed ? by_row_ : by_column_).data();
    float* const out = (transposed ? by_column_ : by_row_).data();
    check_library(
        count == 1
            ? blas().cublasSgemv_v2(blas_.get(), transposed ? CUBLAS_OP_N : CUBLAS_OP_T, column_count,
                                    row_count, &kUnit, cells_.data(), column_count, in, 1, &kNothing, out, 1)
            : blas().cublasSgemm_v2(blas_.get(), CUBLAS_OP_N, transposed ? CUBLAS_OP_T : CUBLAS_OP_N, count,
                                    transposed ? column_count : row_count,
                                    transposed ? row_count : column_count, &kUnit, in, count, cells_.data(),
                                    column_count, &kNothing, out, count),
        "multiply a dense matrix");
  }

  std::string card_;
  gpu::Stream stream_;
  DeviceArray<float> by_column_;  ///< Weights, and then gradients.
  DeviceArray<float> by_row_;     ///< Scores, and then slopes.
  DeviceArray<std::int32_t> labels_;
  DeviceArray<std::int32_t> positives_{kMostVectors};
  DeviceArray<double> block_losses_{kLossBlocks * kMostVectors};
  DeviceArray<double> losses_{kMostVectors};
  Owned<cublasHandle_t> blas_;
  DeviceArray<float> cells_;
  std::optional<SparseOperator> plain_;
  std::optional<SparseOperator> transposed_;
};

}  // namespace

std::unique_ptr<Products> make_gpu_products(const SparseMatrix& matrix, int device, Storage storage) try {
  const bool dense =
      storage == Storage::kByDensity ? matrix.density() >= kGpuDenseFrom : storage == Storage::kDense;
  if (std::max({matrix.rows(), matrix.width, dense ? 0 : matrix.values.size()}) > INT_MAX) {
    throw Error(fmt::format("a GPU holds at most {} rows or sparse entries; use more ranks", INT_MAX));
  }
  return std::make_unique<GpuProducts>(matrix, gpu::open_card(device).name, dense);
} catch (const Error& error) {
  throw InputError(error.what());
}

}  // namespace lyre::predict
