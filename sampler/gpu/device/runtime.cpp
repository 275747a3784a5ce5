#include "gpu/device/runtime.hpp"

#include <fmt/format.h>

#include "lyre/error.hpp"

namespace lyre::gpu {

void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Or the next launch would be blamed for it.
  throw Error(fmt::format("CUDA could not {}: {}", action, cudaGetErrorString(status)));
}

int resident_blocks(const void* kernel, unsigned threads, std::size_t shared_bytes) {
  constexpr std::size_t kGrantedUnasked = 47 << 10;
  if (shared_bytes > kGrantedUnasked) {
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               static_cast<int>(shared_bytes)),
          "reserve shared memory");
  }
  int blocks = 0;
  check(
      cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, static_cast<int>(threads), shared_bytes),
      "size a launch");
  return blocks;
}

void* DeviceMemory::allocate_bytes(std::size_t bytes, const void* contents) {
  if (bytes == 0) return nullptr;
  if (bytes_ + bytes > planned_bytes_) throw Error("the GPU sampler needs more memory than it planned for");
  void* block = nullptr;
  const cudaError_t status = cudaMalloc(&block, bytes);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    throw InputError(fmt::format("the GPU no longer has {} MiB free; set a smaller train.device_memory",
                                 planned_bytes_ >> 20U));
  }
  check(status, "allocate memory");
  blocks_.emplace_back(block, cudaFree);
  bytes_ += bytes;
  check(contents == nullptr ? cudaMemset(block, 0, bytes)
                            : cudaMemcpy(block, contents, bytes, cudaMemcpyHostToDevice),
        "fill memory");
  // Both may return early, and our streams do not wait for the default one.
  check(cudaStreamSynchronize(nullptr), "fill memory");
  return block;
}

Stream::Stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  stream_.reset(stream);
}

void Stream::finish() const { check(cudaStreamSynchronize(get()), "finish its work"); }

Event::Event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "create an event");
  event_.reset(event);
}

void Event::mark(const Stream& stream) const {
  check(cudaEventRecord(event_.get(), stream.get()), "record an event");
}

void Event::hold_back(const Stream& stream) const {
  check(cudaStreamWaitEvent(stream.get(), event_.get(), 0), "order two streams");
}

void Event::wait() const { check(cudaEventSynchronize(event_.get()), "finish its work"); }

}  // namespace lyre::gpu
