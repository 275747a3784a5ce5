#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <span>

#include "gpu/device/runtime.hpp"

namespace lyre::gpu {

/// Copies large arrays between ordinary host memory and the card, through two pinned buffers. All threads
/// fill or empty one while the other travels, where CUDA's own staging would use a single thread.
class StagedCopier {
 public:
  /// The stream outlives it. No array is expected to have more than `most_bytes`.
  StagedCopier(const Stream& stream, int threads, std::size_t most_bytes);

  /// Calls fill(first, values) for parts that cover the array, from several threads.
  template <typename Value, typename Fill>
  void upload(Value* to, std::size_t count, Fill fill) {
    upload_bytes(std::as_writable_bytes(std::span(to, count)), typed<Value>(fill));
  }

  /// Likewise use(first, values), once all that is in the stream is done.
  template <typename Value, typename Use>
  void download(const Value* from, std::size_t count, Use use) {
    download_bytes(std::as_bytes(std::span(from, count)), typed<const Value>(use));
  }

  [[nodiscard]] const Stream& stream() const { return *stream_; }
  [[nodiscard]] int threads() const { return threads_; }

 private:
  using Visit = std::function<void(std::size_t first, std::span<std::byte>)>;

  struct Buffer {
    Pinned<std::byte> bytes;
    Event copied;
  };

  template <typename Value, typename Typed>
  static Visit typed(Typed& visit) {
    return [&visit](std::size_t first, std::span<std::byte> bytes) {
      visit(first / sizeof(Value),
            std::span(reinterpret_cast<Value*>(bytes.data()), bytes.size() / sizeof(Value)));
    };
  }

  void upload_bytes(std::span<std::byte> to, const Visit& fill);
  void download_bytes(std::span<const std::byte> from, const Visit& use);
  void share_out(const Buffer& buffer, std::size_t first, std::size_t bytes, const Visit& visit) const;

  const Stream* stream_;
  int threads_;
  std::size_t buffer_bytes_;
  std::array<Buffer, 2> buffers_;
};

}  // namespace lyre::gpu
