#include "corpus/io/stream.hpp"

#include <algorithm>

namespace lyre::corpus {

std::string_view Lookahead::peek(std::size_t bytes) {
  constexpr std::size_t kPieceBytes = 32U << 10U;
  for (std::size_t got = 1; held() < bytes && got != 0;) {
    buffer_.erase(0, taken_);
    taken_ = 0;
    const std::size_t size = buffer_.size();
    buffer_.resize(size + kPieceBytes);
    got = stream_->read(std::span(buffer_).subspan(size));
    buffer_.resize(size + got);
  }
  return std::string_view(buffer_).substr(taken_);
}

std::size_t Lookahead::read(std::span<char> into) {
  if (held() == 0) return stream_->read(into);
  const std::size_t bytes = buffer_.copy(into.data(), into.size(), taken_);
  taken_ += bytes;
  return bytes;
}

}  // namespace lyre::corpus
