#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace lyre::corpus {

/// Damage that is found while reading; the caller knows the line.
class StreamError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Bytes from a file, or from a layer over another stream.
class Stream {
 public:
  Stream() = default;
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  Stream(Stream&&) = delete;
  Stream& operator=(Stream&&) = delete;
  virtual ~Stream() = default;

  /// Returns how much was read, which is 0 only at the end.
  virtual std::size_t read(std::span<char> into) = 0;
  /// About how far into the stored file reading has come. The same reads give the same answer.
  [[nodiscard]] virtual std::uint64_t position() const = 0;
};

/// A stream whose next bytes can be looked at.
class Lookahead {
 public:
  explicit Lookahead(std::unique_ptr<Stream> stream) : stream_(std::move(stream)) {}

  /// The next bytes: at least so many, unless the stream ends first.
  std::string_view peek(std::size_t bytes);
  void take(std::size_t bytes) { taken_ += bytes; }
  std::size_t read(std::span<char> into);

  /// How many bytes were looked at and not taken.
  [[nodiscard]] std::size_t held() const { return buffer_.size() - taken_; }
  [[nodiscard]] std::uint64_t position() const { return stream_->position(); }

 private:
  std::unique_ptr<Stream> stream_;
  std::string buffer_;
  std::size_t taken_ = 0;
};

}  // namespace lyre::corpus
