#pragma once

// What the threads of a block do together. Blocks are whole warps.

#include <algorithm>
#include <cstdint>

#include "cuda/device/launch.hpp"

namespace lyre::gpu {

constexpr unsigned kWarp = 32;
constexpr unsigned kAllLanes = 0xffffffffU;

__host__ __device__ constexpr std::uint32_t divide_up(std::uint32_t amount, std::uint32_t size) {
  return (amount + size - 1) / size;
}

/// Wraps around, so it serves signed numbers too.
__device__ inline std::uint64_t atomic_add(std::uint64_t* sum, std::uint64_t amount) {
  return atomicAdd(reinterpret_cast<unsigned long long*>(sum), amount);
}

template <typename Number>
__device__ Number warp_running_sum(Number value) {
#pragma unroll
  for (unsigned distance = 1; distance < kWarp; distance *= 2) {
    const Number earlier = __shfl_up_sync(kAllLanes, value, distance);
    if (threadIdx.x % kWarp >= distance) value += earlier;
  }
  return value;
}

/// Returns `total` plus the values up to and including this thread's, and adds all of them to `total`. The
/// order of the additions is fixed, so sums of floats repeat.
template <typename Number>
__device__ Number running_sum(Number value, Number& total) {
  __shared__ Number warp_sums[kWarp];
  const unsigned lane = threadIdx.x % kWarp;
  const unsigned warp = threadIdx.x / kWarp;
  value = warp_running_sum(value);
  if (blockDim.x == kWarp) {
    value += total;
    total = __shfl_sync(kAllLanes, value, kWarp - 1);
    return value;
  }
  if (lane == kWarp - 1) warp_sums[warp] = value;
  __syncthreads();
  const Number through_warp = warp_running_sum(lane < blockDim.x / kWarp ? warp_sums[lane] : Number{0});
  __syncthreads();
  const Number before_warp = __shfl_sync(kAllLanes, through_warp, warp == 0 ? 0 : warp - 1);
  value += warp == 0 ? total : total + before_warp;
  total += __shfl_sync(kAllLanes, through_warp, kWarp - 1);
  return value;
}

/// Launches as many blocks as the card holds at once, or as there are tasks; they share the tasks out.
template <typename... Parameters, typename... Arguments>
void launch_resident(void (*kernel)(Parameters...), const Launcher& launcher, std::uint32_t tasks,
                     unsigned threads, std::size_t shared_bytes, const Arguments&... arguments) {
  const int each = resident_blocks(reinterpret_cast<const void*>(kernel), threads, shared_bytes);
  const std::uint32_t most =
      launcher.scratch_blocks != 0 ? launcher.scratch_blocks : each * launcher.multiprocessors;
  const std::uint32_t blocks = std::min(tasks, most);
  kernel<<<blocks, threads, shared_bytes, launcher.stream>>>(arguments...);
  check(cudaGetLastError(), "launch a kernel");
}

/// Launches `threads` threads in all, or a few more.
template <typename... Parameters, typename... Arguments>
void launch_flat(void (*kernel)(Parameters...), cudaStream_t stream, std::uint64_t threads,
                 const Arguments&... arguments) {
  constexpr unsigned kThreads = 256;
  kernel<<<(threads + kThreads - 1) / kThreads, kThreads, 0, stream>>>(arguments...);
  check(cudaGetLastError(), "launch a kernel");
}

__device__ inline std::uint64_t flat_thread() {
  return (std::uint64_t{blockIdx.x} * blockDim.x) + threadIdx.x;
}

/// The threads for a block that keeps a dense row: the larger the row, the fewer blocks fit.
inline unsigned threads_for_row(std::uint32_t topics, unsigned fewest, unsigned topics_per_thread) {
  unsigned threads = fewest;
  while (threads < 1024 && threads * topics_per_thread < topics) threads *= 2;
  return threads;
}

}  // namespace lyre::gpu
