// libarchive reads most compressions. Two are left to their own libraries: it does not check gzip's checksum,
// and it refuses zstd's long windows.
#include "corpus/io/compression.hpp"

#include <fmt/format.h>
#include <zstd.h>
#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <new>
#include <utility>

#include "corpus/io/archive.hpp"
#include "corpus/limits.hpp"

namespace lyre::corpus {
namespace {

/// Reads any number of members in a row, as `cat a.gz b.gz` makes.
class Decompressor : public Stream {
 public:
  Decompressor(Lookahead packed, std::string_view name) : packed_(std::move(packed)), name_(name) {}

  std::size_t read(std::span<char> into) final {
    for (;;) {
      std::string_view from = packed_.peek(1);
      const std::size_t offered = from.size();
      const std::size_t bytes = offered == 0 && between_members_ ? 0 : step(from, into);
      packed_.take(offered - from.size());
      if (bytes != 0 || (offered == 0 && between_members_)) return bytes;
      if (offered == 0)
        throw StreamError(fmt::format("the {} data is cut off; was the file copied whole?", name_));
    }
  }
  [[nodiscard]] std::uint64_t position() const final { return packed_.position(); }

 protected:
  /// Takes some of `from`, and returns how much it wrote.
  virtual std::size_t step(std::string_view& from, std::span<char> into) = 0;
  bool between_members_ = false;

 private:
  Lookahead packed_;
  std::string_view name_;
};

class Gzip final : public Decompressor {
 public:
  explicit Gzip(Lookahead packed) : Decompressor(std::move(packed), "gzip") {
    if (inflateInit2(&stream_, MAX_WBITS + 16) != Z_OK) throw std::bad_alloc();
  }
  ~Gzip() override { inflateEnd(&stream_); }

 private:
  std::size_t step(std::string_view& from, std::span<char> into) override {
    if (between_members_) {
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
    between_members_ = status == Z_STREAM_END;
    from.remove_prefix(from.size() - stream_.avail_in);
    return room - stream_.avail_out;
  }

  z_stream stream_{};
};

class Zstd final : public Decompressor {
 public:
  explicit Zstd(Lookahead packed) : Decompressor(std::move(packed), "zstd") {
    if (!stream_) throw std::bad_alloc();
    // Only as much of a window is touched as the data fills.
    ZSTD_DCtx_setParameter(stream_.get(), ZSTD_d_windowLogMax,
                           ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
  }

 private:
  std::size_t step(std::string_view& from, std::span<char> into) override {
    ZSTD_inBuffer in{from.data(), from.size(), 0};
    ZSTD_outBuffer out{into.data(), into.size(), 0};
    const std::size_t status = ZSTD_decompressStream(stream_.get(), &out, &in);
    if (ZSTD_isError(status) != 0) {
      throw StreamError(fmt::format("the zstd data cannot be read ({})", ZSTD_getErrorName(status)));
    }
    between_members_ = status == 0;
    from.remove_prefix(in.pos);
    return out.pos;
  }

  std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> stream_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

class Bounded final : public Stream {
 public:
  explicit Bounded(std::unique_ptr<Stream> stream) : stream_(std::move(stream)) {}

  std::size_t read(std::span<char> into) override {
    const std::size_t bytes = stream_->read(into);
    check_unpacked_size(unpacked_ += bytes, position());
    return bytes;
  }
  [[nodiscard]] std::uint64_t position() const override { return stream_->position(); }

 private:
  std::unique_ptr<Stream> stream_;
  std::uint64_t unpacked_ = 0;
};

/// Null if the bytes are not compressed, and then they are left as they were.
std::unique_ptr<Stream> decompressor_of(Lookahead& bytes) {
  const std::string_view start = bytes.peek(10);
  if (start.starts_with("\x1f\x8b")) return std::make_unique<Gzip>(std::move(bytes));
  // The second is a skippable frame, with which pzstd begins.
  if (start.starts_with("\x28\xb5\x2f\xfd") || start.starts_with("\x50\x2a\x4d\x18"))
    return std::make_unique<Zstd>(std::move(bytes));
  const bool bzip2 = start.size() >= 10 && start.starts_with("BZh") &&
                     (start.substr(4, 6) == "1AY&SY" || start.substr(4, 6) == "\x17rE8P\x90");
  if (bzip2 || start.starts_with("\xfd\x37zXZ") || start.starts_with("\x04\x22\x4d\x18"))
    return filtered_by_libarchive(std::move(bytes));
  return nullptr;
}

}  // namespace

void check_unpacked_size(std::uint64_t unpacked, std::uint64_t stored) {
  if (unpacked <= most_unpacked_from(stored)) return;
  throw StreamError(
      fmt::format("it unpacks to more than the limit of {} times its size; unpack it first", kMaxPacking));
}

bool decompress(Lookahead& bytes) {
  std::size_t layers = 0;
  while (std::unique_ptr<Stream> layer = decompressor_of(bytes)) {
    bytes = Lookahead(std::make_unique<Bounded>(std::move(layer)));
    if (++layers > kMaxCompressions)
      throw StreamError(
          fmt::format("it is compressed more often than the limit of {} times", kMaxCompressions));
  }
  return layers != 0;
}

}  // namespace lyre::corpus
