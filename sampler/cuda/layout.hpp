#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "cuda/plan.hpp"
#include "cuda/tile.hpp"

// A chunk's tokens are dealt a document at a time, longest first, and then sorted by pass and word. The sort
// is stable, so tokens that are drawn side by side have rows of like length.

namespace lyre::gpu {

/// A range of a chunk's records and one of its items.
struct Tile {
  std::size_t pass = 0;
  std::size_t first_token = 0;
  std::size_t tokens = 0;
  std::size_t first_item = 0;
  std::size_t items = 0;
  bool recounts = false;  ///< Whether the documents' counts are to be made afresh first: see TokenStore.
};

/// Where a chunk's tokens, which are in the shard's order, lie in the shard.
class ChunkTokens {
 public:
  ChunkTokens(const Work& work, const Chunk& chunk);

  /// Of the chunk's documents in the shard's order, and then the end of the last.
  [[nodiscard]] const std::vector<std::uint32_t>& first_tokens() const { return first_tokens_; }
  [[nodiscard]] std::size_t document(std::size_t index) const { return first_document_ + (index * rounds_); }

  /// Copies from an array with a value for each of the shard's tokens, for the chunk's from `first` on.
  template <typename Stored, typename Value>
  void gather(const Stored* of_shard, std::size_t first, std::span<Value> to) const {
    for_each_run(first, to.size(), [&](std::size_t in_shard, std::size_t at, std::size_t count) {
      std::copy_n(of_shard + in_shard, count, &to[at]);
    });
  }
  /// The reverse.
  template <typename Value>
  void scatter(std::span<const Value> from, std::size_t first, Value* of_shard) const {
    for_each_run(first, from.size(), [&](std::size_t in_shard, std::size_t at, std::size_t count) {
      std::copy_n(&from[at], count, of_shard + in_shard);
    });
  }

 private:
  template <typename Visit>
  void for_each_run(std::size_t first, std::size_t count, Visit visit) const {
    std::size_t index = std::ranges::upper_bound(first_tokens_, first) - first_tokens_.begin() - 1;
    for (std::size_t done = 0; done < count; ++index) {
      const std::size_t run = std::min(count - done, first_tokens_[index + 1] - first - done);
      visit(shard_->offsets[document(index)] + first + done - first_tokens_[index], done, run);
      done += run;
    }
  }

  const Shard* shard_;
  std::size_t first_document_;
  std::size_t rounds_;
  std::vector<std::uint32_t> first_tokens_{0};
};

/// A chunk's documents that have tokens, longest first.
struct DealtDocuments {
  std::vector<std::size_t> in_shard;
  std::vector<Document> documents;
  std::vector<Deal> deals;
};

DealtDocuments deal_documents(const Plan& plan, const ChunkTokens& tokens);

/// What the tokens of one round are sorted by: the passes in order, and in each its band's rows.
struct SortKeys {
  std::vector<WordKeys> words;
  std::uint32_t count = 0;
};

SortKeys sort_keys(const Work& work, const Plan& plan, std::uint32_t round);

struct Tiling {
  std::vector<Item> items;
  std::vector<Tile> tiles;  ///< By pass; none is empty.
  /// Between many small tiles, counting the documents afresh would be most of the work.
  std::size_t tiles_to_a_count = 1;
};

/// `firsts` says where each key's tokens start once they are sorted, and where the last one's end.
Tiling cut_tiles(const Work& work, const Plan& plan, std::uint32_t round,
                 std::span<const std::uint32_t> firsts);

/// A chunk that is ready to be copied to a GPU.
struct ChunkLayout {
  DealtDocuments dealt;
  std::vector<TokenRecord> records;
  Tiling tiling;
};

/// Sorts on the host, for a card that has no room to: see device/token_sorter.hpp.
ChunkLayout lay_out(const Work& work, const Plan& plan, const Chunk& chunk);

/// Where each of these words' rows starts when all have their full room, and where the last one ends.
std::vector<std::uint64_t> slot_starts(std::span<const WordId> words,
                                       std::span<const std::uint64_t> frequencies, std::uint32_t topics);
std::vector<std::uint64_t> slot_starts(const Work& work, const Band& band,
                                       std::span<const std::uint64_t> frequencies);

}  // namespace lyre::gpu
