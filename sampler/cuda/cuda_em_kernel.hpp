#pragma once

#include <memory>

#include "cuda/cuda_kernel.hpp"
#include "sampler/em_kernel.hpp"

namespace lyre {

/// `documents` has a row for each of the shard's. Throws InputError if the shard does not fit on the card.
std::unique_ptr<EmKernel> make_cuda_em_kernel(const Work& work, const ExpectedRows& documents,
                                              const CudaOptions& options);

}  // namespace lyre
