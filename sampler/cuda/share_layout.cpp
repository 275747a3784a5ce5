#include "cuda/share_layout.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "cuda/layout.hpp"
#include "lyre/error.hpp"

namespace lyre::gpu {
namespace {

struct WordPlace {
  int slice = 0;
  std::uint32_t row = 0;
};

ShareLayout::RowsPlace add_rows(ShareLayout::Block& block, std::uint64_t rows, std::uint64_t units) {
  constexpr std::uint64_t kAlignment = 256;
  const auto take = [&](std::uint64_t bytes) {
    return std::exchange(block.bytes, block.bytes + (((bytes / kAlignment) + 1) * kAlignment));
  };
  return {.lengths = take(rows * sizeof(std::uint32_t)), .units = take(units * sizeof(CountRows::Unit))};
}

ShareLayout::BatchRows place_batch(const Batch& batch, std::span<const WordPlace> places,
                                   std::span<const ShareLayout::Slice> slices, bool merges) {
  ShareLayout::BatchRows rows;
  if (batch.words.empty()) return rows;
  rows.slice = places[batch.words.front()].slice;
  const std::vector<std::uint64_t>& starts = slices[rows.slice].starts;
  rows.base = merges ? 0 : starts[places[batch.words.front()].row];
  for (const WordId word : batch.words) {
    const auto [slice, row] = places[word];
    if (slice != rows.slice || (!rows.places.empty() && row <= rows.places.back())) {
      throw Error("a batch's words must belong to one slice, and keep its order");
    }
    rows.places.push_back(row);
    rows.starts.push_back(starts[row] - rows.base);
  }
  rows.starts.push_back(starts[rows.places.back() + 1] - rows.base);
  return rows;
}

}  // namespace

ShareLayout::ShareLayout(const Work& work, const Sharing& sharing, std::span<const std::uint64_t> frequencies)
    : blocks(sharing.partition->ranks()) {
  const WordPartition& partition = *sharing.partition;
  std::vector<WordPlace> places(work.vocabulary_size);
  std::uint64_t units_in_copy = 0;
  for (int slice = 0; slice < partition.slices(); ++slice) {
    std::vector<WordId> words;
    std::vector<std::uint32_t> first_rows{0};
    for (int owner = 0; owner < partition.ranks(); ++owner) {
      for (const WordId word : partition.words(owner, slice)) {
        places[word] = {.slice = slice, .row = static_cast<std::uint32_t>(words.size())};
        words.push_back(word);
      }
      first_rows.push_back(static_cast<std::uint32_t>(words.size()));
    }
    slices.push_back({slot_starts(words, frequencies, work.topics), std::move(first_rows)});
    if (!sharing.merges) continue;
    rows_in_copy = std::max(rows_in_copy, words.size());
    units_in_copy = std::max(units_in_copy, slices.back().starts.back());
  }
  for (const Batch& batch : work.batches) {
    batches.push_back(place_batch(batch, places, slices, sharing.merges));
    if (!batch.words.empty()) units_in_copy = std::max(units_in_copy, batches.back().starts.back());
  }

  for (int owner = 0; owner < partition.ranks(); ++owner) {
    Block& block = blocks[owner];
    for (const auto& [starts, first_rows] : slices) {
      const std::uint32_t first = first_rows[owner];
      const std::uint32_t last = first_rows[owner + 1];
      block.owned.push_back(add_rows(block, last - first, starts[last] - starts[first]));
    }
    block.copies[0] = add_rows(block, rows_in_copy, units_in_copy);
    block.copies[1] = sharing.merges ? add_rows(block, rows_in_copy, units_in_copy) : block.copies[0];
  }
}

std::vector<std::uint64_t> ShareLayout::owned_starts(int slice, int owner) const {
  const auto& [starts, first_rows] = slices[slice];
  std::vector<std::uint64_t> own(starts.begin() + first_rows[owner],
                                 starts.begin() + first_rows[owner + 1] + 1);
  for (std::uint64_t& start : own) start -= starts[first_rows[owner]];
  return own;
}

}  // namespace lyre::gpu
