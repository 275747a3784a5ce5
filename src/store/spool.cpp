#include "store/spool.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

namespace lyre {

void Spool::write(std::string_view text) {
  constexpr std::size_t kMostBytesHeld = std::size_t{8} << 20U;
  size_ += text.size();
  if (size_ <= kMostBytesHeld) {
    held_.reserve(kMostBytesHeld);
    held_ += text;
    return;
  }
  if (!rest_.is_open()) {
    std::string name = folder_ / ".lyre.XXXXXX";
    rest_ = Descriptor(::mkostemp(name.data(), O_CLOEXEC));
    if (!rest_.is_open()) throw_file_error(folder_, "write", errno);
    ::unlink(name.c_str());
  }
  rest_.write(folder_, text);
}

void Spool::read_at(std::uint64_t offset, std::size_t bytes, std::string& text) const {
  text.assign(held_, std::min<std::uint64_t>(offset, held_.size()), bytes);
  const std::size_t held = text.size();
  if (held == bytes) return;
  text.resize(bytes);
  rest_.read_at(folder_, offset + held - held_.size(), std::as_writable_bytes(std::span(text).subspan(held)));
}

}  // namespace lyre
