#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "cuda/device/launch.hpp"
#include "cuda/layout.hpp"
#include "gpu/device/runtime.hpp"

namespace lyre::gpu {

/// Keeps a shard's tokens and assignments, on the card or in pinned memory, and has a chunk on the card
/// whenever kernels need it. Of two buffers, one travels while the other is sampled.
class TokenStore {
 public:
  /// Puts kernels in the compute stream.
  using TileWork = std::function<void(const ChunkView&, const Tile&, const TileView&)>;

  TokenStore(const Work& work, const Plan& plan, std::span<const Topic> start, int host_threads,
             DeviceMemory& memory, const Streams& streams);

  /// Calls `work` for each of a chunk's tiles from `first_pass` up to `last_pass`. The first
  /// tile of a chunk that has just arrived always recounts.
  void visit_tiles(std::size_t chunk, std::size_t first_pass, std::size_t last_pass, const TileWork& work);
  /// Likewise for a chunk's documents alone, which are only read.
  void visit_documents(std::size_t chunk, const std::function<void(const ChunkView&)>& work);

  [[nodiscard]] Assignments assignments() const;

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

  void store(ChunkLayout layout, DeviceMemory& memory);
  /// Starts copying a chunk's documents and some of its tiles to the next buffer.
  const Buffer& bring(std::size_t chunk, std::span<const Tile> tiles);
  void release(const Buffer& buffer, std::size_t assignments_to_keep) const;
  [[nodiscard]] ChunkView view(std::size_t chunk, const Arrays& arrays) const;
  [[nodiscard]] TileView view(const Tile& tile, const Arrays& arrays) const;

  const Work* work_;
  const Plan* plan_;
  const Streams* streams_;
  Topic* previous_;
  Count* heavy_changes_;
  std::vector<StoredChunk> chunks_;
  std::array<Buffer, 2> buffers_;
  std::size_t visits_ = 0;
};

}  // namespace lyre::gpu
