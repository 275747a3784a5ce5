#pragma once

// cuBLAS, cuSPARSE and cuSOLVER are opened when first wanted. Linking them would add a gigabyte to what
// every command needs in order to start.

#include <cublas_v2.h>
#include <cusolverDn.h>
#include <cusparse.h>

#include <memory>
#include <string>

#include "gpu/card.hpp"
#include "gpu/device/runtime.hpp"

namespace lyre::predict {

/// Never closed. Failures are InputErrors.
class SharedLibrary {
 public:
  SharedLibrary(const char* name, int version);
  [[nodiscard]] void* find(const char* symbol) const;

 private:
  std::string file_;
  void* handle_;
};

#define LYRE_LOADED(function) \
  decltype(&::function) function = reinterpret_cast<decltype(&::function)>(library.find(#function))

struct BlasLibrary {
  SharedLibrary library{"cublas", CUBLAS_VER_MAJOR};
  LYRE_LOADED(cublasCreate_v2);
  LYRE_LOADED(cublasDestroy_v2);
  LYRE_LOADED(cublasSetStream_v2);
  LYRE_LOADED(cublasSgemv_v2);
  LYRE_LOADED(cublasSgemm_v2);
  LYRE_LOADED(cublasDgemm_v2);
  LYRE_LOADED(cublasStrsm_v2);
  LYRE_LOADED(cublasDtrsm_v2);
};

struct SparseLibrary {
  SharedLibrary library{"cusparse", CUSPARSE_VER_MAJOR};
  LYRE_LOADED(cusparseCreate);
  LYRE_LOADED(cusparseDestroy);
  LYRE_LOADED(cusparseSetStream);
  LYRE_LOADED(cusparseCreateCsr);
  LYRE_LOADED(cusparseDestroySpMat);
  LYRE_LOADED(cusparseCreateDnVec);
  LYRE_LOADED(cusparseDestroyDnVec);
  LYRE_LOADED(cusparseCreateDnMat);
  LYRE_LOADED(cusparseDestroyDnMat);
  LYRE_LOADED(cusparseSpMV_bufferSize);
  LYRE_LOADED(cusparseSpMV);
  LYRE_LOADED(cusparseSpMM_bufferSize);
  LYRE_LOADED(cusparseSpMM);
};

struct SolverLibrary {
  SharedLibrary library{"cusolver", CUSOLVER_VER_MAJOR};
  LYRE_LOADED(cusolverDnCreate);
  LYRE_LOADED(cusolverDnDestroy);
  LYRE_LOADED(cusolverDnSetStream);
  LYRE_LOADED(cusolverDnSpotrf_bufferSize);
  LYRE_LOADED(cusolverDnDpotrf_bufferSize);
  LYRE_LOADED(cusolverDnSpotrf);
  LYRE_LOADED(cusolverDnDpotrf);
};

#undef LYRE_LOADED

const BlasLibrary& blas();
const SparseLibrary& sparse();
const SolverLibrary& solver();

/// For a status of any of the three, whose success is 0.
void check_library(int status, const char* action);

/// Owns a handle or a descriptor, which is a pointer.
template <typename Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

/// Calls create(&handle, arguments...).
template <typename Handle, typename Create, typename Destroy, typename... Arguments>
Owned<Handle> own(Create create, Destroy destroy, Arguments... arguments) {
  Handle handle = nullptr;
  check_library(create(&handle, arguments...), "set up");
  return {handle, destroy};
}

Owned<cublasHandle_t> blas_on(const gpu::Stream& stream);
Owned<cusparseHandle_t> sparse_on(const gpu::Stream& stream);
Owned<cusolverDnHandle_t> solver_on(const gpu::Stream& stream);

/// Device memory, not cleared.
template <typename Value>
class DeviceArray {
 public:
  DeviceArray() = default;
  explicit DeviceArray(std::size_t count) {
    void* memory = nullptr;
    gpu::check(cudaMalloc(&memory, std::max<std::size_t>(count, 1) * sizeof(Value)), "allocate memory");
    memory_.reset(memory);
  }
  DeviceArray(const std::vector<Value>& values, const gpu::Stream& stream) : DeviceArray(values.size()) {
    stream.copy(values.data(), data(), values.size());
    stream.finish();
  }

  [[nodiscard]] Value* data() const { return static_cast<Value*>(memory_.get()); }

 private:
  std::unique_ptr<void, cudaError_t (*)(void*)> memory_{nullptr, cudaFree};
};

}  // namespace lyre::predict
