// Stands in for the GPU sampler in a build without CUDA.

#include "cuda/cuda_em_kernel.hpp"
#include "cuda/cuda_fold_in.hpp"
#include "cuda/cuda_kernel.hpp"
#include "lyre/error.hpp"

namespace lyre {

std::unique_ptr<Kernel> make_cuda_kernel(const Work& /*work*/, std::span<const Topic> /*start*/,
                                         const CudaOptions& /*options*/) {
  throw InputError("cannot use a GPU: " + survey_gpus().why_none);
}

std::unique_ptr<EmKernel> make_cuda_em_kernel(const Work& /*work*/, const ExpectedRows& /*documents*/,
                                              const CudaOptions& /*options*/) {
  throw InputError("cannot use a GPU: " + survey_gpus().why_none);
}

std::unique_ptr<CudaFoldIn> make_cuda_fold_in(const TopicWeights& /*model*/, const CudaOptions& /*options*/) {
  throw InputError("cannot use a GPU: " + survey_gpus().why_none);
}

}  // namespace lyre
