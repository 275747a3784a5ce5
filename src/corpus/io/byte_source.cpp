#include "corpus/io/byte_source.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <zstd.h>
#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <new>

#include "lyre/error.hpp"

namespace lyre::corpus {

/// Reads any number of members in a row, as `cat a.gz b.gz` makes.
class Decompressor {
 public:
  Decompressor() = default;
  Decompressor(const Decompressor&) = delete;
  Decompressor& operator=(const Decompressor&) = delete;
  Decompressor(Decompressor&&) = delete;
  Decompressor& operator=(Decompressor&&) = delete;
  virtual ~Decompressor() = default;

  /// Takes some of `from`, and returns how much it wrote.
  virtual std::size_t step(std::string_view& from, std::span<char> into) = 0;
  [[nodiscard]] virtual bool between_members() const = 0;
  [[nodiscard]] virtual std::string_view name() const = 0;
};

namespace {

constexpr std::size_t kFetchBytes = 32U << 10U;

class Gzip final : public Decompressor {
 public:
  Gzip() {
    if (inflateInit2(&stream_, MAX_WBITS + 16) != Z_OK) throw std::bad_alloc();
  }
  ~Gzip() override { inflateEnd(&stream_); }

  std::size_t step(std::string_view& from, std::span<char> into) override {
    if (between_) {
      // Tapes and some archivers pad with zeros.
      from.remove_prefix(std::min(from.find_first_not_of('\0'), from.size()));
      if (from.empty()) return 0;
      inflateReset(&stream_);
    }
    const auto room = static_cast<uInt>(std::min<std::size_t>(into.size(), 1U << 30U));
    stream_.next_in = reinterpret_cast<const Bytef*>(from.data());
    stream_.avail_in = static_cast<uInt>(from.size());
    stream_.next_out = reinterpret_cast<Bytef*>(into.data());
    stream_.avail_out = room;
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) {
      throw StreamError(
          fmt::format("the gzip data is damaged ({})", stream_.msg ? stream_.msg : zError(status)));
    }
    between_ = status == Z_STREAM_END;
    from.remove_prefix(from.size() - stream_.avail_in);
    return room - stream_.avail_out;
  }
  [[nodiscard]] bool between_members() const override { return between_; }
  [[nodiscard]] std::string_view name() const override { return "gzip"; }

 private:
  z_stream stream_{};
  bool between_ = false;
};

class Zstd final : public Decompressor {
 public:
  Zstd() {
    if (!stream_) throw std::bad_alloc();
  }

  std::size_t step(std::string_view& from, std::span<char> into) override {
    if (between_ && from.empty()) return 0;
    ZSTD_inBuffer in{from.data(), from.size(), 0};
    ZSTD_outBuffer out{into.data(), into.size(), 0};
    const std::size_t status = ZSTD_decompressStream(stream_.get(), &out, &in);
    if (ZSTD_isError(status) != 0) {
      throw StreamError(fmt::format("the zstd data cannot be read ({})", ZSTD_getErrorName(status)));
    }
    between_ = status == 0;
    from.remove_prefix(in.pos);
    return out.pos;
  }
  [[nodiscard]] bool between_members() const override { return between_; }
  [[nodiscard]] std::string_view name() const override { return "zstd"; }

 private:
  std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> stream_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  bool between_ = false;
};

int leave_open(std::FILE* /*file*/) { return 0; }
int close_file(std::FILE* file) { return std::fclose(file); }

}  // namespace

ByteSource::ByteSource(const std::filesystem::path& path)
    : path_(path),
      file_(path == "-" ? stdin : std::fopen(path.c_str(), "rb"), path == "-" ? leave_open : close_file),
      buffer_(kFetchBytes, '\0') {
  struct stat status{};
  if (!file_ || fstat(fileno(file_.get()), &status) != 0) {
    throw InputError(fmt::format("{}: cannot open: {}", path.string(), std::strerror(errno)));
  }
  if (S_ISDIR(status.st_mode)) throw InputError(path.string() + ": this is a folder, not a file");
  regular_ = S_ISREG(status.st_mode) && path != "-";
  try {
    refill();
  } catch (const StreamError& error) {
    throw InputError(fmt::format("{}: {}", path.string(), error.what()));
  }
  if (unread_.starts_with("\x1f\x8b")) decompressor_ = std::make_unique<Gzip>();
  // The second is a skippable frame, with which pzstd begins.
  if (unread_.starts_with("\x28\xb5\x2f\xfd") || unread_.starts_with("\x50\x2a\x4d\x18")) {
    decompressor_ = std::make_unique<Zstd>();
  }
}

ByteSource::~ByteSource() = default;

std::size_t ByteSource::fetch(std::span<char> into) {
  const std::size_t bytes = std::fread(into.data(), 1, into.size(), file_.get());
  if (std::ferror(file_.get()) != 0) throw StreamError(fmt::format("cannot read: {}", std::strerror(errno)));
  fetched_ += bytes;
  return bytes;
}

bool ByteSource::refill() {
  unread_ = std::string_view(buffer_).substr(0, fetch(buffer_));
  return !unread_.empty();
}

bool ByteSource::begins_with(std::string_view magic) {
  try {
    for (char next = 0; peeked_.size() < magic.size() && read_unseen({&next, 1}) == 1;) peeked_ += next;
  } catch (const StreamError& error) {
    throw InputError(fmt::format("{}:1: {}", path_.string(), error.what()));
  }
  return peeked_.starts_with(magic);
}

std::size_t ByteSource::read(std::span<char> into) {
  if (peeked_.empty()) return read_unseen(into);
  const std::size_t bytes = peeked_.copy(into.data(), into.size());
  peeked_.erase(0, bytes);
  return bytes;
}

std::size_t ByteSource::read_unseen(std::span<char> into) {
  if (!decompressor_) {
    if (unread_.empty()) return fetch(into);
    const std::size_t bytes = unread_.copy(into.data(), into.size());
    unread_.remove_prefix(bytes);
    return bytes;
  }
  for (;;) {
    const bool more = !unread_.empty() || refill();
    if (const std::size_t bytes = decompressor_->step(unread_, into); bytes != 0) return bytes;
    if (more) continue;
    if (decompressor_->between_members()) return 0;
    throw StreamError(
        fmt::format("the {} data is cut off; was the file copied whole?", decompressor_->name()));
  }
}

void ByteSource::seek(std::uint64_t position) {
  if (fseeko(file_.get(), static_cast<off_t>(position), SEEK_SET) != 0) {
    throw StreamError(fmt::format("cannot seek: {}", std::strerror(errno)));
  }
  fetched_ = position;
  unread_ = {};
  peeked_.clear();
}

}  // namespace lyre::corpus
