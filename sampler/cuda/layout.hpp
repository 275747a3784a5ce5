#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "cuda/plan.hpp"
#include "cuda/tile.hpp"

namespace lyre::gpu {

/// A range of a chunk's records and one of its items.
struct Tile {
  std::size_t pass = 0;
  std::size_t first_token = 0;
  std::size_t tokens = 0;
  std::size_t first_item = 0;
  std::size_t items = 0;
  /// Whether the documents' counts are made afresh first. Between many small tiles that would be most of
  /// the work.
  bool recounts = false;
};

/// A chunk, ready to be copied to a GPU.
struct ChunkLayout {
  std::vector<Document> documents;  ///< In document_order().
  std::vector<Topic> assignments;   ///< In the shard's order.
  std::vector<TokenRecord> records;
  std::vector<Item> items;
  std::vector<Tile> tiles;  ///< By pass; none is empty.
};

/// A chunk's documents that have tokens, longest first: then tokens that are drawn side by side have rows
/// of like length.
std::vector<std::size_t> document_order(const Work& work, const Chunk& chunk);

/// `start` has a topic for each token of the shard.
ChunkLayout lay_out(const Work& work, const Plan& plan, const Chunk& chunk, std::span<const Topic> start);

/// Where each of a band's rows starts when all have their full room, and where the last one ends.
std::vector<std::uint64_t> slot_starts(const Work& work, const Band& band,
                                       std::span<const std::uint64_t> frequencies);

}  // namespace lyre::gpu
