#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

/// Inflating gzip data from the middle (RFC 1951 and 1952). Places are counted in bits.
namespace lyre::corpus {

/// How far back compressed data may refer.
inline constexpr std::size_t kWindowBytes = 32U << 10U;

/// Where the first block of a gzip file begins.
std::optional<std::uint64_t> first_block_in(std::string_view file_start);

/// The first place at which a block seems to begin, in bytes from anywhere in a gzip file.
std::optional<std::uint64_t> likely_block_in(std::string_view packed);

struct Inflated {
  std::string text;
  /// The text's CRC-32, with the stored one of each member added at its end. Over a sound file it is 0.
  std::uint32_t checksum = 0;
};

/// The blocks from `begin` up to `end`, which is the start of another or the end of the file. `window` is the
/// text before them. Nothing if they are damaged, pass `end`, or unpack to more than 100 times their size.
std::optional<Inflated> inflate_blocks(std::string_view packed, std::uint64_t begin, std::uint64_t end,
                                       std::string_view window, bool with_checksum);

}  // namespace lyre::corpus
