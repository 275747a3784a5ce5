#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "cpu/cell.hpp"
#include "cpu/cell_sampler.hpp"
#include "cpu/cpu_kernel.hpp"

namespace lyre::cpu {

/// Calls task(index) for each index below `count` on up to `threads` threads, and rethrows a failure.
void for_each_index(std::size_t count, int threads, const std::function<void(std::size_t)>& task);

/// An empty tile of the kind that suits rows with these numbers of tokens.
Tile make_tile(std::span<const std::uint64_t> row_tokens, std::uint32_t topics, RowLayout layout);
void assign(Tile& tile, const CountRows& rows);
CountRows packed(const Tile& tile);

/// The stream of one tile's tokens in one sweep.
inline Random tile_random(const Sweep& sweep, const Shard& shard, std::size_t tile) {
  return Random(sweep.seed, Purpose::kSampling)
      .keyed(sweep.iteration)
      .keyed(shard.first_document)
      .keyed(tile);
}

/// Shares a batch among threads with no locks and no copies of the table.
///
/// Outer rows are dealt into groups, kLanes to a thread, and inner rows into tiles. In each step every
/// thread samples its groups against a different tile, so no two touch the same row. Only the topic
/// totals are private, and they are merged after each step. Nothing depends on timing.
class Grid {
 public:
  Grid(const Work& work, CpuOptions options);

  [[nodiscard]] const CpuOptions& options() const { return options_; }
  [[nodiscard]] std::size_t groups() const { return workspaces_.size() * kLanes; }
  [[nodiscard]] std::string description() const;

  void begin_sweep(const Sweep& sweep);

  struct Part {
    std::size_t first_tile = 0;     ///< The number of tiles[0] among all the kernel's.
    std::size_t first_segment = 0;  ///< Where the batch's segments, one to a group, start in each tile.
  };
  /// The number of tiles is a multiple of the threads.
  void sample(std::span<Tile> tiles, std::span<TileTokens> tokens, Part part, std::span<CountRows> groups,
              TopicTotals& totals);

 private:
  const Shard* shard_;
  std::size_t vocabulary_size_;
  CpuOptions options_;
  Sweep sweep_;
  CellPriors priors_;
  std::vector<Workspace> workspaces_;
};

}  // namespace lyre::cpu
