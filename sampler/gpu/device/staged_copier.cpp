#include "gpu/device/staged_copier.hpp"

#include <algorithm>
#include <bit>

#include "core/parallel.hpp"

namespace lyre::gpu {

// Locking memory is slow, so the buffers are a small part of what they carry.
StagedCopier::StagedCopier(const Stream& stream, int threads, std::size_t most_bytes)
    : stream_(&stream),
      threads_(threads),
      buffer_bytes_(std::clamp<std::size_t>(std::bit_ceil(most_bytes / 64), 64 << 10, 16 << 20)) {
  for (Buffer& buffer : buffers_) buffer.bytes = Pinned<std::byte>(buffer_bytes_);
}

void StagedCopier::upload_bytes(std::span<std::byte> to, const Visit& fill) {
  for (std::size_t first = 0; first < to.size(); first += buffer_bytes_) {
    const Buffer& buffer = buffers_.at(first / buffer_bytes_ % 2);
    const std::size_t bytes = std::min(buffer_bytes_, to.size() - first);
    buffer.copied.wait();
    share_out(buffer, first, bytes, fill);
    stream_->copy(buffer.bytes.data(), &to[first], bytes);
    buffer.copied.mark(*stream_);
  }
}

void StagedCopier::download_bytes(std::span<const std::byte> from, const Visit& use) {
  const auto send_for = [&](std::size_t first) {
    if (first >= from.size()) return;
    const Buffer& buffer = buffers_.at(first / buffer_bytes_ % 2);
    stream_->copy(&from[first], buffer.bytes.data(), std::min(buffer_bytes_, from.size() - first));
    buffer.copied.mark(*stream_);
  };
  send_for(0);
  for (std::size_t first = 0; first < from.size(); first += buffer_bytes_) {
    send_for(first + buffer_bytes_);
    const Buffer& buffer = buffers_.at(first / buffer_bytes_ % 2);
    buffer.copied.wait();
    share_out(buffer, first, std::min(buffer_bytes_, from.size() - first), use);
  }
}

void StagedCopier::share_out(const Buffer& buffer, std::size_t first, std::size_t bytes,
                             const Visit& visit) const {
  constexpr std::size_t kBytesInTask = 128 << 10;
  parallel_for(threads_, (bytes + kBytesInTask - 1) / kBytesInTask, [&](std::size_t task, int /*thread*/) {
    const std::size_t at = task * kBytesInTask;
    visit(first + at, {buffer.bytes.data() + at, std::min(kBytesInTask, bytes - at)});
  });
}

}  // namespace lyre::gpu
