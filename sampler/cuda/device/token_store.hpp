#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "cuda/device/launch.hpp"
#include "cuda/device/token_sorter.hpp"
#include "cuda/layout.hpp"
#include "gpu/device/runtime.hpp"

namespace lyre::gpu {

/// Keeps a shard's tokens and assignments, on the card or in pinned memory, and has a chunk on the card
/// whenever kernels need it. Of two buffers, one travels while the other is sampled.
class TokenStore {
 public:
  /// Puts kernels in the compute stream.
  using TileWork = std::function<void(const ChunkView&, const Tile&, const TileView&)>;

  TokenStore(const Work& work, const Plan& plan, std::span<const Topic> start, StagedCopier& copier,
             DeviceMemory& memory, const Streams& streams);

  /// What a sweep draws must not depend on counts that the last one left.
  void forget_counts();

  /// Calls `work` for each of a chunk's tiles from `first_pass` up to `last_pass`. A tile recounts
  /// when that is due, when its chunk has just arrived, and when its own last moves are not in the counts.
  void visit_tiles(std::size_t chunk, std::size_t first_pass, std::size_t last_pass, const TileWork& work);
  /// Likewise for a chunk's documents alone, which are only read.
  void visit_documents(std::size_t chunk, const std::function<void(const ChunkView&)>& work);

  [[nodiscard]] Assignments assignments() const;
  /// The most that the card held while the tokens were sorted.
  [[nodiscard]] std::uint64_t peak_bytes() const { return peak_bytes_; }

 private:
  struct Arrays {
    Document* documents = nullptr;
    Topic* assignments = nullptr;
    TokenRecord* records = nullptr;
    Item* items = nullptr;
    Topic* topics = nullptr;
    Piece* pieces = nullptr;
  };

  struct StoredChunk {
    std::vector<Tile> tiles;
    std::size_t tiles_to_a_count = 1;
    std::vector<std::size_t> passes_since_count;  ///< Empty if there are no counts.
    std::size_t document_count = 0;
    Arrays resident;
    Pinned<Document> documents;
    Pinned<Topic> assignments;
    Pinned<TokenRecord> records;
    Pinned<Item> items;
  };

  struct Buffer {
    Arrays arrays;
    const StoredChunk* holds = nullptr;
    Event filled;
    Event used;
    Event emptied;
  };

  void sort_on_card(TokenSorter& sorter, std::span<const Topic> start, DeviceMemory& memory);
  void sort_on_host(std::span<const Topic> start, DeviceMemory& memory);
  /// These two begin and end the next chunk of those that stay on the card.
  Arrays& begin_resident(const ChunkTokens& tokens, const std::vector<Document>& documents,
                         std::span<const Topic> start, DeviceMemory& memory);
  void end_resident(Tiling tiling, DeviceMemory& memory);
  void pin(const ChunkTokens& tokens, ChunkLayout layout, std::span<const Topic> start);
  /// Starts copying a chunk's documents and some of its tiles to the next buffer.
  const Buffer& bring(std::size_t chunk, std::span<const Tile> tiles);
  void release(const Buffer& buffer, std::size_t assignments_to_keep) const;
  [[nodiscard]] ChunkView view(std::size_t chunk, const Arrays& arrays) const;
  [[nodiscard]] TileView view(const Tile& tile, const Arrays& arrays) const;

  const Work* work_;
  const Plan* plan_;
  const Streams* streams_;
  StagedCopier* copier_;
  Topic* previous_;
  Count* heavy_changes_;
  std::vector<StoredChunk> chunks_;
  std::array<Buffer, 2> buffers_;
  std::size_t visits_ = 0;
  std::uint64_t peak_bytes_ = 0;
};

}  // namespace lyre::gpu
