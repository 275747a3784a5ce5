#pragma once

#include <memory>

#include "sampler/em_kernel.hpp"

namespace lyre {

/// `documents` has a row for each of the shard's. The results are the same on any number of threads.
std::unique_ptr<EmKernel> make_cpu_em_kernel(const Work& work, ExpectedRows documents, int threads);

}  // namespace lyre
