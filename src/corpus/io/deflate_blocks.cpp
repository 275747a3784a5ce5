#include "corpus/io/deflate_blocks.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <cstring>
#include <new>

namespace lyre::corpus {
namespace {

/// At least 57 bits, with zeros past the end.
std::uint64_t bits_at(std::string_view packed, std::uint64_t bit) {
  std::uint64_t bits = 0;
  if (bit / 8 + 8 <= packed.size()) std::memcpy(&bits, &packed[bit / 8], 8);
  return bits >> (bit % 8);
}

/// Whether a block with codes of its own could begin here: its counts are in range, and the code in which
/// it gives their lengths is complete.
bool could_begin_block(std::string_view packed, std::uint64_t bit) {
  const std::uint64_t header = bits_at(packed, bit);
  if ((header & 6U) != 4 || ((header >> 3U) & 31U) > 29 || ((header >> 8U) & 31U) > 29) return false;
  std::uint64_t lengths = bits_at(packed, bit + 17);
  unsigned used = 0;
  for (std::uint64_t left = ((header >> 13U) & 15U) + 4; left != 0; --left, lengths >>= 3U)
    used += (128U >> (lengths & 7U)) & 127U;
  return used == 128;
}

/// Goes from block to block, and from one member to the next. Its steps return false at a fault.
class BlockInflater {
 public:
  BlockInflater(std::string_view packed, bool with_checksum)
      : packed_(packed), with_checksum_(with_checksum) {
    if (inflateInit2(&stream_, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  BlockInflater(const BlockInflater&) = delete;
  BlockInflater& operator=(const BlockInflater&) = delete;
  BlockInflater(BlockInflater&&) = delete;
  BlockInflater& operator=(BlockInflater&&) = delete;
  ~BlockInflater() { inflateEnd(&stream_); }

  [[nodiscard]] std::uint64_t bit() const { return bit_; }

  void begin_block(std::uint64_t bit, std::string_view window) {
    go_to((bit + 7) / 8, -MAX_WBITS);
    bit_ = bit;
    const int ahead = static_cast<int>(bit % 8);
    if (ahead != 0) inflatePrime(&stream_, 8 - ahead, static_cast<unsigned char>(packed_[bit / 8]) >> ahead);
    if (!window.empty())
      inflateSetDictionary(&stream_, reinterpret_cast<const Bytef*>(window.data()), window.size());
  }

  /// Passes a member's header, or the zeros with which a file may end.
  bool begin_member(std::size_t byte) {
    byte = std::min(packed_.find_first_not_of('\0', byte), packed_.size());
    bit_ = 8 * byte;
    if (byte == packed_.size()) return true;
    go_to(byte, MAX_WBITS + 16);
    Bytef none = 0;
    stream_.next_out = &none;
    stream_.avail_out = 0;
    if (inflate(&stream_, Z_BLOCK) != Z_OK || !between_blocks()) return false;
    begin_block(8 * bytes_taken(), {});
    return true;
  }

  bool take_block(Inflated& into) {
    constexpr std::size_t kPieceBytes = 64U << 10U;
    std::string& text = into.text;
    do {
      const std::size_t size = text.size();
      if (size > 100 * packed_.size()) return false;
      text.append(kPieceBytes, '\0');
      auto* piece = reinterpret_cast<Bytef*>(&text[size]);
      stream_.next_out = piece;
      stream_.avail_out = kPieceBytes;
      const int status = inflate(&stream_, Z_BLOCK);
      text.erase(size + kPieceBytes - stream_.avail_out);
      // A block may end within bits that were taken before, which zlib counts as no progress.
      if (status != Z_OK && (status != Z_BUF_ERROR || !between_blocks())) return false;
      if (with_checksum_) into.checksum = crc32_z(into.checksum, piece, text.size() - size);
    } while (!between_blocks());
    bit_ = (8 * bytes_taken()) - (stream_.data_type & 7);
    if (!after_last_block()) return true;
    if (stream_.avail_in < 8) return false;
    into.checksum ^= static_cast<std::uint32_t>(bits_at(packed_, 8 * bytes_taken()));
    return begin_member(bytes_taken() + 8);
  }

 private:
  [[nodiscard]] bool after_last_block() const { return (stream_.data_type & 64) != 0; }
  [[nodiscard]] bool between_blocks() const { return (stream_.data_type & 128) != 0; }
  [[nodiscard]] std::size_t bytes_taken() const { return packed_.size() - stream_.avail_in; }
  void go_to(std::size_t byte, int window_bits) {
    inflateReset2(&stream_, window_bits);
    stream_.next_in = reinterpret_cast<const Bytef*>(packed_.data() + byte);
    stream_.avail_in = packed_.size() - byte;
  }

  std::string_view packed_;
  bool with_checksum_;
  z_stream stream_{};
  std::uint64_t bit_ = 0;
};

}  // namespace

std::optional<std::uint64_t> first_block_in(std::string_view file_start) {
  BlockInflater inflater(file_start, false);
  if (!file_start.starts_with("\x1f\x8b") || !inflater.begin_member(0)) return std::nullopt;
  return inflater.bit();
}

std::optional<std::uint64_t> likely_block_in(std::string_view packed) {
  const std::string any_window(kWindowBytes, '\0');
  BlockInflater inflater(packed, false);
  Inflated ignored;
  for (std::uint64_t bit = 0; bit < 8 * packed.size(); ++bit) {
    if (!could_begin_block(packed, bit)) continue;
    inflater.begin_block(bit, any_window);
    if (inflater.take_block(ignored) && could_begin_block(packed, inflater.bit())) return bit;
  }
  return std::nullopt;
}

std::optional<Inflated> inflate_blocks(std::string_view packed, std::uint64_t begin, std::uint64_t end,
                                       std::string_view window, bool with_checksum) {
  if (begin >= 8 * packed.size()) return std::nullopt;
  Inflated inflated;
  inflated.text.reserve(5 * packed.size());
  BlockInflater inflater(packed, with_checksum);
  inflater.begin_block(begin, window);
  while (inflater.bit() < end) {
    if (!inflater.take_block(inflated)) return std::nullopt;
  }
  if (inflater.bit() != end) return std::nullopt;
  return inflated;
}

}  // namespace lyre::corpus
