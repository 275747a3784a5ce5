#include "corpus/io/byte_source.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <utility>

#include "corpus/io/archive.hpp"
#include "corpus/io/compression.hpp"
#include "lyre/error.hpp"

namespace lyre::corpus {

class Cursor final : public Stream {
 public:
  explicit Cursor(std::shared_ptr<RandomAccess> bytes) : file(std::move(bytes)) {}

  std::size_t read(std::span<char> into) override {
    const std::size_t bytes = file->read_at(at, into);
    at += bytes;
    return bytes;
  }
  [[nodiscard]] std::uint64_t position() const override { return at; }

  std::shared_ptr<RandomAccess> file;
  std::uint64_t at = 0;
};

namespace {

/// A pipe is read as a Stream, and a regular file at random.
class OpenFile final : public Stream, public RandomAccess {
 public:
  explicit OpenFile(const std::filesystem::path& path)
      : file_(path == "-" ? stdin : std::fopen(path.c_str(), "rb"),
              [](std::FILE* file) { return file == stdin ? 0 : std::fclose(file); }) {
    if (!file_ || fstat(fileno(file_.get()), &status_) != 0)
      throw InputError(fmt::format("{}: cannot open: {}", path.string(), std::strerror(errno)));
    if (S_ISDIR(status_.st_mode)) throw InputError(path.string() + ": this is a folder, not a file");
  }

  std::size_t read(std::span<char> into) override {
    const std::size_t bytes = std::fread(into.data(), 1, into.size(), file_.get());
    if (std::ferror(file_.get()) != 0) fail();
    position_ += bytes;
    return bytes;
  }

  std::size_t read_at(std::uint64_t position, std::span<char> into) override {
    const ssize_t bytes = pread(fileno(file_.get()), into.data(), into.size(), static_cast<off_t>(position));
    if (bytes < 0) fail();
    return static_cast<std::size_t>(bytes);
  }

  [[nodiscard]] std::uint64_t position() const override { return position_; }
  [[nodiscard]] std::uint64_t size() const override { return static_cast<std::uint64_t>(status_.st_size); }
  [[nodiscard]] bool regular() const { return S_ISREG(status_.st_mode) && file_.get() != stdin; }

 private:
  [[noreturn]] static void fail() { throw StreamError(fmt::format("cannot read: {}", std::strerror(errno))); }

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  struct stat status_{};
  std::uint64_t position_ = 0;
};

std::unique_ptr<Stream> open_member(const std::filesystem::path& path, const std::filesystem::path& holder,
                                    std::unique_ptr<Archive>& archive) {
  if (!archive || archive->path() != holder) archive = std::make_unique<Archive>(holder);
  std::unique_ptr<Stream> member = archive->open(path.lexically_relative(holder).string());
  if (!member) throw StreamError("the archive has no such file");
  return member;
}

}  // namespace

std::shared_ptr<RandomAccess> open_file(const std::filesystem::path& path) {
  return std::make_shared<OpenFile>(path);
}

void append_from(RandomAccess& file, const std::filesystem::path& path, std::uint64_t position,
                 std::size_t bytes, std::string& text) {
  std::size_t size = text.size();
  text.resize(size + bytes);
  try {
    for (std::size_t got = 1; size < text.size() && got != 0; size += got, position += got)
      got = file.read_at(position, std::span(text).subspan(size));
  } catch (const StreamError& error) {
    throw InputError(fmt::format("{}: {}", path.string(), error.what()));
  }
  text.resize(size);
}

ByteSource::ByteSource(const std::filesystem::path& path, std::unique_ptr<Archive>* archive)
    : path_(path), bytes_(nullptr) {
  if (const std::filesystem::path holder = archive_around(path); !holder.empty()) {
    try {
      std::unique_ptr<Archive> own;
      bytes_ = Lookahead(open_member(path, holder, archive != nullptr ? *archive : own));
    } catch (const StreamError& error) {
      throw InputError(fmt::format("{}: {}", path.string(), error.what()));
    }
  } else if (auto file = std::make_unique<OpenFile>(path); file->regular()) {
    read_through(std::move(file));
  } else {
    is_pipe_ = true;
    bytes_ = Lookahead(std::move(file));
  }
  undo_compression();
}

ByteSource::ByteSource(std::filesystem::path path, std::shared_ptr<RandomAccess> bytes)
    : path_(std::move(path)), bytes_(nullptr) {
  read_through(std::move(bytes));
  undo_compression();
}

ByteSource::ByteSource(std::filesystem::path path, std::unique_ptr<Stream> bytes)
    : path_(std::move(path)), bytes_(std::move(bytes)) {}

std::uint64_t ByteSource::position() const { return bytes_.position() - (seekable() ? bytes_.held() : 0); }

std::string_view ByteSource::peek(std::size_t bytes) {
  try {
    return bytes_.peek(bytes);
  } catch (const StreamError& error) {
    throw InputError(fmt::format("{}:1: {}", path_.string(), error.what()));
  }
}

void ByteSource::seek(std::uint64_t position) {
  plain_file_->at = position;
  bytes_.take(bytes_.held());
}

void ByteSource::append_from(std::uint64_t position, std::size_t bytes, std::string& text) const {
  corpus::append_from(*plain_file_->file, path_, position, bytes, text);
}

void ByteSource::read_through(std::shared_ptr<RandomAccess> file) {
  size_ = file->size();
  auto cursor = std::make_unique<Cursor>(std::move(file));
  plain_file_ = cursor.get();
  bytes_ = Lookahead(std::move(cursor));
}

void ByteSource::undo_compression() {
  try {
    if (decompress(bytes_)) plain_file_ = nullptr;
  } catch (const StreamError& error) {
    throw InputError(fmt::format("{}:1: {}", path_.string(), error.what()));
  }
}

}  // namespace lyre::corpus
