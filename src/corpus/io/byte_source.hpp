#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "corpus/io/stream.hpp"

namespace lyre::corpus {

class Archive;

/// Bytes that can be read from any place, by several threads at once.
class RandomAccess {
 public:
  RandomAccess() = default;
  RandomAccess(const RandomAccess&) = delete;
  RandomAccess& operator=(const RandomAccess&) = delete;
  RandomAccess(RandomAccess&&) = delete;
  RandomAccess& operator=(RandomAccess&&) = delete;
  virtual ~RandomAccess() = default;

  [[nodiscard]] virtual std::uint64_t size() const = 0;
  /// Returns how much was read, which is 0 only at the end.
  virtual std::size_t read_at(std::uint64_t position, std::span<char> into) = 0;
};

/// A regular file as it is stored.
std::shared_ptr<RandomAccess> open_file(const std::filesystem::path& path);
/// Appends so many bytes, or those up to the end. `path` is for messages.
void append_from(RandomAccess& file, const std::filesystem::path& path, std::uint64_t position,
                 std::size_t bytes, std::string& text);

class Cursor;

/// The bytes of a file, a pipe or an archive's member, decompressed if they begin as compressed data does.
class ByteSource final : public Stream {
 public:
  /// "-" is standard input, and "a.zip/b.txt" is a member. Members that are read in their order should share
  /// an `archive`, or each costs a pass over it.
  explicit ByteSource(const std::filesystem::path& path, std::unique_ptr<Archive>* archive = nullptr);
  /// For bytes that were made from the file at `path`.
  ByteSource(std::filesystem::path path, std::shared_ptr<RandomAccess> bytes);
  ByteSource(std::filesystem::path path, std::unique_ptr<Stream> bytes);

  std::size_t read(std::span<char> into) override { return bytes_.read(into); }
  /// It is exact if seekable().
  [[nodiscard]] std::uint64_t position() const override;

  /// The next bytes, which stay to be read: at least so many, unless the file ends first.
  std::string_view peek(std::size_t bytes);
  bool begins_with(std::string_view magic) { return peek(magic.size()).starts_with(magic); }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] bool is_pipe() const { return is_pipe_; }
  /// As stored, of a file of its own.
  [[nodiscard]] std::uint64_t size() const { return size_; }

  [[nodiscard]] bool seekable() const { return plain_file_ != nullptr; }
  void seek(std::uint64_t position);
  /// Appends so many bytes, or those up to the end, if seekable(). Any threads may call it at once.
  void append_from(std::uint64_t position, std::size_t bytes, std::string& text) const;

 private:
  void read_through(std::shared_ptr<RandomAccess> file);
  void undo_compression();

  std::filesystem::path path_;
  Lookahead bytes_;
  Cursor* plain_file_ = nullptr;  ///< In bytes_.
  bool is_pipe_ = false;
  std::uint64_t size_ = 0;
};

}  // namespace lyre::corpus
