#include <type_traits>

#include "predict/device/kernels.hpp"
#include "predict/device/libraries.hpp"
#include "predict/factor.hpp"

namespace lyre::predict {
namespace {

constexpr std::size_t kColumnsInSolve = 4096;

template <typename Real>
auto for_precision(auto in_single, auto in_double) {
  if constexpr (std::is_same_v<Real, float>) {
    return in_single;
  } else {
    return in_double;
  }
}

/// L' stays on the card. An extension sends only the new columns.
template <typename Real>
class GpuFactor final : public Factor<Real> {
 public:
  explicit GpuFactor(std::size_t capacity)
      : stride_(static_cast<int>(std::max(capacity, kFactorBlock))),
        upper_(std::size_t{1} * stride_ * stride_),
        pivots_(stride_),
        staged_(stride_ * kColumnsInSolve) {
    const auto scratch_size =
        for_precision<Real>(solver().cusolverDnSpotrf_bufferSize, solver().cusolverDnDpotrf_bufferSize);
    // No order of the sizes is promised, so each is asked for.
    for (int block = 1; block <= static_cast<int>(kFactorBlock); ++block) {
      int needed = 0;
      check_library(
          scratch_size(solver_.get(), CUBLAS_FILL_MODE_UPPER, block, staged_.data(), stride_, &needed),
          "size a factorisation");
      scratch_size_ = std::max(scratch_size_, needed);
    }
    scratch_ = DeviceArray<Real>(scratch_size_);
  }

  void solve_lower(std::span<Real> columns) override {
    const std::size_t piece = kColumnsInSolve * this->size();
    for (std::size_t first = 0; first < columns.size(); first += piece) {
      const std::size_t values = std::min(piece, columns.size() - first);
      stream_.copy(&columns[first], staged_.data(), values);
      solve({staged_.data(), known(), static_cast<int>(values / this->size()), known()});
      stream_.copy(staged_.data(), &columns[first], values);
    }
    stream_.finish();
  }

  [[nodiscard]] std::vector<Real> pivots() const override {
    return stream_.fetch(pivots_.data(), this->size());
  }

 private:
  static constexpr Real kPlusOne = 1;
  static constexpr Real kMinusOne = -1;

  [[nodiscard]] int known() const { return static_cast<int>(this->size()); }

  void solve(Columns<Real> columns) const {
    const auto trsm = for_precision<Real>(blas().cublasStrsm_v2, blas().cublasDtrsm_v2);
    check_library(
        trsm(blas_.get(), CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_T, CUBLAS_DIAG_UNIT,
             columns.rows, columns.count, &kPlusOne, upper_.data(), stride_, columns.data, columns.stride),
        "solve a triangular system");
  }

  bool extend_by_block(const Real* columns, std::size_t stride, std::size_t count) override {
    const int old = known();
    const auto added = static_cast<int>(count);
    gpu::check(cudaMemcpy2DAsync(staged_.data(), stride_ * sizeof(Real), columns, stride * sizeof(Real),
                                 (old + count) * sizeof(Real), count, cudaMemcpyHostToDevice, stream_.get()),
               "copy columns");
    const Columns<Real> above{staged_.data(), old, added, stride_};
    const Columns<Real> corner{staged_.data() + old, added, added, stride_};
    Real* const home = upper_.data() + (this->size() * stride_);
    if (old > 0) {
      solve(above);
      divide_rows<Real>(stream_.get(), above, pivots_.data(), {home, old, added, stride_});
      const auto gemm = for_precision<Real>(blas().cublasSgemm_v2, blas().cublasDgemm_v2);
      check_library(gemm(blas_.get(), CUBLAS_OP_T, CUBLAS_OP_N, added, added, old, &kMinusOne, above.data,
                         stride_, home, stride_, &kPlusOne, corner.data, stride_),
                    "update a corner");
    }
    const auto potrf = for_precision<Real>(solver().cusolverDnSpotrf, solver().cusolverDnDpotrf);
    check_library(potrf(solver_.get(), CUBLAS_FILL_MODE_UPPER, added, corner.data, stride_, scratch_.data(),
                        scratch_size_, failed_column_.data()),
                  "factor a corner");
    split_cholesky<Real>(stream_.get(), corner, pivots_.data() + old, {home + old, added, added, stride_});
    return stream_.fetch(failed_column_.data(), 1)[0] == 0;
  }

  gpu::Stream stream_;
  Owned<cublasHandle_t> blas_ = blas_on(stream_);
  Owned<cusolverDnHandle_t> solver_ = solver_on(stream_);
  int stride_;
  DeviceArray<Real> upper_;
  DeviceArray<Real> pivots_;
  DeviceArray<Real> staged_;
  int scratch_size_ = 0;
  DeviceArray<Real> scratch_;
  DeviceArray<int> failed_column_{1};
};

}  // namespace

template <typename Real>
std::unique_ptr<Factor<Real>> make_gpu_factor(std::size_t capacity, int device) try {
  gpu::open_card(device);
  return std::make_unique<GpuFactor<Real>>(capacity);
} catch (const Error& error) {
  throw InputError(error.what());
}
template std::unique_ptr<Factor<float>> make_gpu_factor(std::size_t, int);
template std::unique_ptr<Factor<double>> make_gpu_factor(std::size_t, int);

}  // namespace lyre::predict
