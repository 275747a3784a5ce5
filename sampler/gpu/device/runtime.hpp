#pragma once

// Owners of CUDA's resources.

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "gpu/device/calls.hpp"

namespace lyre::gpu {

/// Holds and counts all of a kernel's device memory. It is taken at the start, so none can run out later.
class DeviceMemory {
 public:
  explicit DeviceMemory(std::uint64_t planned_bytes) : planned_bytes_(planned_bytes) {}

  /// Filled with zeros.
  template <typename Value>
  Value* allocate(std::size_t count) {
    return static_cast<Value*>(allocate_bytes(count * sizeof(Value), nullptr));
  }

  template <typename Value>
  Value* copy_of(const std::vector<Value>& values) {
    return static_cast<Value*>(allocate_bytes(values.size() * sizeof(Value), values.data()));
  }

  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }

 private:
  void* allocate_bytes(std::size_t bytes, const void* contents);

  std::uint64_t planned_bytes_;
  std::uint64_t bytes_ = 0;
  std::vector<std::unique_ptr<void, cudaError_t (*)(void*)>> blocks_;
};

/// Page-locked host memory, which a GPU reaches while the host goes on.
template <typename Value>
class Pinned {
 public:
  Pinned() = default;
  explicit Pinned(std::size_t count) {
    void* memory = nullptr;
    if (count != 0) check(cudaMallocHost(&memory, count * sizeof(Value)), "lock host memory");
    memory_.reset(memory);
  }
  explicit Pinned(const std::vector<Value>& values) : Pinned(values.size()) {
    std::copy(values.begin(), values.end(), data());
  }

  [[nodiscard]] Value* data() const { return static_cast<Value*>(memory_.get()); }

 private:
  std::unique_ptr<void, cudaError_t (*)(void*)> memory_{nullptr, cudaFreeHost};
};

class Stream {
 public:
  Stream();

  [[nodiscard]] cudaStream_t get() const { return stream_.get(); }
  void finish() const;

  template <typename Value>
  void copy(const Value* from, Value* to, std::size_t count) const {
    if (count == 0) return;
    check(cudaMemcpyAsync(to, from, count * sizeof(Value), cudaMemcpyDefault, get()), "copy memory");
  }

  template <typename Value>
  void zero(Value* values, std::size_t count) const {
    check(cudaMemsetAsync(values, 0, count * sizeof(Value), get()), "clear memory");
  }

  /// Waits for all that is in the stream.
  template <typename Value>
  [[nodiscard]] std::vector<Value> fetch(const Value* from, std::size_t count) const {
    std::vector<Value> values(count);
    copy(from, values.data(), count);
    finish();
    return values;
  }

 private:
  std::unique_ptr<CUstream_st, cudaError_t (*)(cudaStream_t)> stream_{nullptr, cudaStreamDestroy};
};

/// A point in a stream. Until one is marked, nothing waits.
class Event {
 public:
  Event();

  void mark(const Stream& stream) const;
  void hold_back(const Stream& stream) const;
  void wait() const;

 private:
  std::unique_ptr<CUevent_st, cudaError_t (*)(cudaEvent_t)> event_{nullptr, cudaEventDestroy};
};

/// Copies in each direction run beside the kernels.
struct Streams {
  Stream upload;
  Stream compute;
  Stream download;
};

}  // namespace lyre::gpu
