#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

namespace lyre::gpu {

/// Throws Error, saying what could not be done, unless `status` is success.
void check(cudaError_t status, const char* action);

/// How many blocks of a kernel one multiprocessor holds at once. Also lets it have that much shared memory.
int resident_blocks(const void* kernel, unsigned threads, std::size_t shared_bytes);

/// Whether this build has code that the current device can run.
cudaError_t probe_device_code();

}  // namespace lyre::gpu
