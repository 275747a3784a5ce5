#include "predict/device/libraries.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "lyre/error.hpp"

namespace lyre::predict {

SharedLibrary::SharedLibrary(const char* name, int version)
    : file_(fmt::format("lib{}.so.{}", name, version)), handle_(dlopen(file_.c_str(), RTLD_LAZY)) {
  if (handle_ != nullptr) return;
  const std::string cause = dlerror();
  // The toolkit that built this program is often installed where the loader does not look.
  handle_ = dlopen((LYRE_CUDA_LIBRARY_DIR "/" + file_).c_str(), RTLD_LAZY);
  if (handle_ != nullptr) return;
  throw InputError(
      fmt::format("{}; install CUDA's maths libraries, or add their folder to LD_LIBRARY_PATH", cause));
}

void* SharedLibrary::find(const char* symbol) const {
  void* const found = dlsym(handle_, symbol);
  if (found == nullptr) throw InputError(fmt::format("{} has no function {}", file_, symbol));
  return found;
}

const BlasLibrary& blas() {
  static const BlasLibrary functions;
  return functions;
}

const SparseLibrary& sparse() {
  static const SparseLibrary functions;
  return functions;
}

const SolverLibrary& solver() {
  static const SolverLibrary functions;
  return functions;
}

void check_library(int status, const char* action) {
  if (status != 0) throw Error(fmt::format("CUDA's maths libraries could not {}: status {}", action, status));
}

Owned<cublasHandle_t> blas_on(const gpu::Stream& stream) {
  auto handle = own<cublasHandle_t>(blas().cublasCreate_v2, blas().cublasDestroy_v2);
  check_library(blas().cublasSetStream_v2(handle.get(), stream.get()), "take a stream");
  return handle;
}

Owned<cusparseHandle_t> sparse_on(const gpu::Stream& stream) {
  auto handle = own<cusparseHandle_t>(sparse().cusparseCreate, sparse().cusparseDestroy);
  check_library(sparse().cusparseSetStream(handle.get(), stream.get()), "take a stream");
  return handle;
}

Owned<cusolverDnHandle_t> solver_on(const gpu::Stream& stream) {
  auto handle = own<cusolverDnHandle_t>(solver().cusolverDnCreate, solver().cusolverDnDestroy);
  check_library(solver().cusolverDnSetStream(handle.get(), stream.get()), "take a stream");
  return handle;
}

}  // namespace lyre::predict
