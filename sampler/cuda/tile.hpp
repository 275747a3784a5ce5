#pragma once

// The shard as a GPU sees it; plain data, shared by host and device code.
//
// Documents are cut into chunks and each batch's words into bands. The tokens of one chunk and one band
// are dealt into a few steps, and those of one step are a tile: they are sampled at once, against counts
// that stay frozen until the tile is done. A tile's tokens are sorted by word, and cut into items. Each step
// of each band is a pass, and passes are numbered band * steps + step.

#include <cstdint>

namespace lyre::gpu {

/// A document's topic counts are entries, topic << count_bits | count, in pieces of 16 bytes that zeros
/// fill up. A count too large for one entry takes several.
struct EntryFormat {
  bool narrow = false;       ///< Entries have 16 bits, not 32.
  unsigned count_bits = 16;  ///< In a narrow entry, 6 or 4.

  [[nodiscard]] constexpr std::uint32_t max_count() const { return (1U << count_bits) - 1; }
  [[nodiscard]] constexpr std::uint32_t per_piece() const { return narrow ? 8 : 4; }
};
using NarrowEntry = std::uint16_t;
using WideEntry = std::uint32_t;

struct alignas(16) Piece {
  std::uint32_t first, second, third, fourth;
};

/// Where a document's assignments and counts lie within its chunk.
struct alignas(16) Document {
  std::uint32_t first_token = 0;
  std::uint32_t tokens = 0;
  std::uint32_t first_piece = 0;
  std::uint32_t pieces = 0;  ///< In use; set on the device.
};

/// A token: its document within the chunk << Chunk::index_bits | its place in that document.
using TokenRecord = std::uint32_t;

/// How a document's tokens are dealt out before they are sorted. Neighbours fall in different steps, and so
/// do a word's repeats, which sway each other most.
struct alignas(8) Deal {
  std::uint32_t first_place = 0;  ///< Among the chunk's tokens as they are dealt.
  std::uint32_t first_step = 0;
};

/// What a word's tokens are sorted by.
struct alignas(8) WordKeys {
  std::uint32_t first = 0;
  std::uint32_t stride = 0;

  [[nodiscard]] constexpr std::uint32_t in_step(std::uint32_t step) const { return first + (step * stride); }
};

/// What a block samples in one go: up to Plan::item_tokens tokens of one word.
struct alignas(16) Item {
  static constexpr std::uint32_t kLight = (1U << 31U) - 1;

  std::uint32_t row;          ///< Within the band.
  std::uint32_t first_token;  ///< Within the tile.
  std::uint32_t tokens_left;  ///< Of this word in the tile, from first_token on.
  /// A heavy word has too many tokens for one block to go through their moves afterwards, so they are
  /// added to this row of a dense table as they are drawn. Other words have kLight.
  std::uint32_t heavy_row : 31;
  std::uint32_t leads : 1;  ///< Whether this is the word's first item.
};

/// What a draw needs to know of a topic.
struct alignas(16) TopicTerms {
  float alpha;
  float size;             ///< n_k + V beta
  float inverse;          ///< 1 / size
  float inverse_without;  ///< 1 / (size - 1), for a token that is in the topic
};

}  // namespace lyre::gpu
