#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "sampler/card_table.hpp"
#include "sampler/work.hpp"

namespace lyre::gpu {

/// Where a SharedTable's rows lie. Each rank shows the others one block of memory, and all ranks work out
/// every block's layout alike, so that nothing but its address is exchanged.
struct ShareLayout {
  /// A slice's rows on all ranks, as if they lay end to end.
  struct Slice {
    std::vector<std::uint64_t> starts;
    std::vector<std::uint32_t> first_rows;  ///< Of each owner, and then the end.
  };

  /// Bytes from the start of a block.
  struct RowsPlace {
    std::uint64_t lengths = 0;
    std::uint64_t units = 0;
  };

  struct Block {
    /// Where batches are sampled in turn. Under Sharing::merges each has room for a whole slice, and a length
    /// plus one for each row that the batch has. Or else there is one, which no other rank reads.
    std::array<RowsPlace, 2> copies;
    std::vector<RowsPlace> owned;  ///< For each slice.
    std::uint64_t bytes = 0;
  };

  struct BatchRows {
    int slice = 0;
    std::vector<std::uint32_t> places;  ///< Among the slice's rows, rising.
    std::uint64_t base = 0;             ///< Where the copy starts, among the slice's units.
    std::vector<std::uint64_t> starts;  ///< Within the copy.
  };

  ShareLayout(const Work& work, const Sharing& sharing, std::span<const std::uint64_t> frequencies);

  /// Where one owner's rows start within its part of a slice.
  [[nodiscard]] std::vector<std::uint64_t> owned_starts(int slice, int owner) const;

  std::vector<Slice> slices;
  std::vector<Block> blocks;  ///< For each rank.
  std::vector<BatchRows> batches;
  std::size_t rows_in_copy = 0;
};

}  // namespace lyre::gpu
