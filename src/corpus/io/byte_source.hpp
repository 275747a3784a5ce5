#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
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

class Decompressor;

/// The bytes of a file or a pipe, decompressed if they begin as gzip or zstd does.
class ByteSource {
 public:
  /// "-" is standard input.
  explicit ByteSource(const std::filesystem::path& path);
  ByteSource(const ByteSource&) = delete;
  ByteSource& operator=(const ByteSource&) = delete;
  ByteSource(ByteSource&&) = delete;
  ByteSource& operator=(ByteSource&&) = delete;
  ~ByteSource();

  /// Returns how much was read, which is 0 only at the end.
  std::size_t read(std::span<char> into);

  /// Looks at the first bytes without taking them. Call it before read().
  bool begins_with(std::string_view magic);
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// How far into the stored file reading has come.
  [[nodiscard]] std::uint64_t position() const { return fetched_ - unread_.size(); }
  [[nodiscard]] bool seekable() const { return regular_ && !decompressor_; }
  void seek(std::uint64_t position);

 private:
  std::size_t fetch(std::span<char> into);
  bool refill();
  std::size_t read_unseen(std::span<char> into);

  std::filesystem::path path_;
  std::string peeked_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  bool regular_ = false;
  std::uint64_t fetched_ = 0;
  std::string buffer_;
  std::string_view unread_;
  std::unique_ptr<Decompressor> decompressor_;
};

}  // namespace lyre::corpus
