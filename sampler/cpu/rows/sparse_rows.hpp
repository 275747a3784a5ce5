#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <mutex>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "core/count_rows.hpp"
#include "core/parallel.hpp"
#include "core/parallel_rows.hpp"
#include "core/topic_tally.hpp"
#include "core/types.hpp"
#include "cpu/huge_vector.hpp"

namespace lyre::cpu {

/// Rows are padded to a multiple of this many entries, which every vector width in use divides.
inline constexpr std::uint32_t kBlock = 16;

/// Sparse rows that change in place and that vector code can read. Threads may change different rows at once.
///
/// A row is a run of blocks. Its entries are in no order, and spare slots in the last block in use hold topic
/// K with count 0. With 16-bit fields a block is one cache line; rows that could overflow those use 32-bit
/// fields.
template <typename Field>
class SparseRows {
 public:
  struct Entry {
    Field topic;
    Field count;
  };
  struct Header {
    Entry* entries;
    std::uint16_t size;
    std::uint16_t capacity_blocks;
    float mass;  ///< Its tokens, each with the weight of its topic. See weigh().
  };

  /// Each row must then be filled.
  void reset(std::uint32_t topics, std::size_t rows, std::size_t expected_entries) {
    spare_ = {.topic = static_cast<Field>(topics), .count = 0};
    headers_.resize(rows);
    entries_ = 0;
    weighed_ = false;
    start_arena(blocks_for(2 * expected_entries) + rows);
  }

  /// Sets the rows from `first` on, each in the order of its topics.
  void fill(std::size_t first, const CountRows& source) {
    const auto blocks_of = [&](std::size_t row) {
      return blocks_for(std::min<std::size_t>(source.units(row).size(), source.topics()));
    };
    std::size_t blocks = 0;
    for (std::size_t row = 0; row < source.rows(); ++row) blocks += blocks_of(row);
    Entry* room = allocate(blocks);
    std::size_t entries = 0;
    for (std::size_t row = 0; row < source.rows(); ++row) {
      Entry* end = room;
      source.for_each(row, [&](Topic topic, Count count) {
        *end++ = {.topic = topic, .count = static_cast<Field>(count)};
      });
      entries += end - room;
      headers_[first + row] = {.entries = room,
                               .size = static_cast<std::uint16_t>(end - room),
                               .capacity_blocks = static_cast<std::uint16_t>(blocks_of(row)),
                               .mass = 0};
      room += blocks_of(row) * kBlock;
      std::fill(end, room, spare_);
    }
    entries_ += entries;
  }

  /// Puts each row in the order of its topics, and closes the gaps between rows when they have grown large.
  /// Returns the entries.
  std::size_t tidy(int threads) {
    const std::vector<std::size_t> cuts = cuts_for(threads);
    std::vector<std::size_t> blocks(cuts.size() - 1);
    entries_ = 0;
    parallel_for(threads, blocks.size(), [&](std::size_t range, int /*thread*/) {
      TopicTally tally(spare_.topic);
      std::size_t entries = 0;
      std::size_t needed = 0;
      for (const Header& header : std::span(headers_).first(cuts[range + 1]).subspan(cuts[range])) {
        for_each(header, [&](Topic topic, Count count) { tally.add(topic, count); });
        Entry* end = header.entries;
        tally.drain(
            [&](Topic topic, Count count) { *end++ = {.topic = topic, .count = static_cast<Field>(count)}; });
        entries += header.size;
        needed += blocks_for(header.size);
      }
      blocks[range] = needed;
      entries_ += entries;
    });
    const std::size_t needed = std::reduce(blocks.begin(), blocks.end());
    if (blocks_taken_ <= needed * 5 / 4) return entries_;

    const std::vector<HugeArray<Entry>> old = std::exchange(slabs_, {});
    start_arena(2 * needed);
    parallel_for(threads, blocks.size(), [&](std::size_t range, int /*thread*/) {
      Entry* room = allocate(blocks[range]);
      for (Header& header : std::span(headers_).first(cuts[range + 1]).subspan(cuts[range])) {
        header = copy_of(header, room, blocks_for(header.size));
        room += std::size_t{header.capacity_blocks} * kBlock;
      }
    });
    return entries_;
  }

  /// Sums each row's mass from a weight for each topic. Moves keep it true.
  void weigh(std::vector<std::uint8_t> weights, int threads) {
    weights_ = std::move(weights);
    weighed_ = true;
    const std::vector<std::size_t> cuts = cuts_for(threads);
    parallel_for(threads, cuts.size() - 1, [&](std::size_t range, int /*thread*/) {
      for (Header& header : std::span(headers_).first(cuts[range + 1]).subspan(cuts[range])) {
        std::int64_t mass = 0;
        for_each(header, [&](Topic topic, Count count) { mass += std::int64_t{count} * weights_[topic]; });
        header.mass = static_cast<float>(mass);
      }
    });
  }
  /// Since they were last filled.
  [[nodiscard]] bool weighed() const { return weighed_; }
  /// With more, a float could not follow a mass exactly.
  static constexpr std::uint8_t kMostWeight = sizeof(Field) == 2 ? 255 : 1;

  [[nodiscard]] std::size_t rows() const { return headers_.size(); }
  [[nodiscard]] Entry spare() const { return spare_; }
  [[nodiscard]] std::size_t mean_bytes() const {
    return entries_ * sizeof(Entry) / std::max<std::size_t>(rows(), 1);
  }
  /// Enough blocks for any row.
  [[nodiscard]] std::size_t most_blocks() const { return (spare_.topic / kBlock) + 1; }
  [[nodiscard]] Header& header(std::uint32_t row) { return headers_[row]; }

  template <typename Visit>
  static void for_each(const Header& header, Visit visit) {
    for (const Entry entry : std::span(header.entries, header.size)) {
      visit(static_cast<Topic>(entry.topic), static_cast<Count>(entry.count));
    }
  }
  template <typename Visit>
  void for_each(std::uint32_t row, Visit visit) const {
    for_each(headers_[row], visit);
  }

  /// The same row in other memory.
  static Header copy_of(Header row, Entry* room, std::size_t blocks) {
    for (std::size_t first = 0; first < row.size; first += kBlock) {
      std::memcpy(room + first, row.entries + first, sizeof(Entry) * kBlock);
    }
    row.entries = room;
    row.capacity_blocks = static_cast<std::uint16_t>(blocks);
    return row;
  }

  /// The slot in which a topic was `found`, or if that is all ones, a new slot with count 0. Entries keep
  /// their slots, not their addresses.
  std::uint32_t slot_for(Header& header, Topic topic, std::uint32_t found) {
    const std::uint32_t is_new = found >> 31U;
    if (header.size % kBlock < is_new) [[unlikely]]
      add_block(header);
    const std::uint32_t slot = std::min<std::uint32_t>(found, header.size);
    header.entries[slot].topic = topic;
    header.size += is_new;
    return slot;
  }

  /// Moves one token between two slots. An emptied slot takes the row's last entry.
  void move(Header& header, std::uint32_t from, std::uint32_t to) const {
    Entry* const row = header.entries;
    header.mass += static_cast<float>(weights_[row[to].topic] - weights_[row[from].topic]);
    ++row[to].count;
    // A branch would often be mispredicted, so a slot that is not emptied is copied over itself.
    const std::uint32_t emptied = 0U - static_cast<std::uint32_t>(--row[from].count == 0);
    header.size += emptied;
    Entry& source = row[from + ((header.size - from) & emptied)];
    const Field topic = source.topic;
    const Field count = source.count;
    row[from].topic = topic;
    row[from].count = count;
    source.topic = static_cast<Field>((topic & ~emptied) | (spare_.topic & emptied));
    source.count = static_cast<Field>(count & ~emptied);
  }

 private:
  static std::size_t blocks_for(std::size_t entries) { return ((entries + (entries / 8) + 2) / kBlock) + 1; }

  [[nodiscard]] std::vector<std::size_t> cuts_for(int threads) const {
    return cut_evenly(rows(), threads, [](std::size_t row) { return row * kBlock; });
  }

  [[gnu::noinline]] void add_block(Header& header) {
    if (header.size == header.capacity_blocks * kBlock) {
      const std::size_t blocks = std::min(header.capacity_blocks * std::size_t{2}, most_blocks());
      header = copy_of(header, allocate(blocks), blocks);
    }
    std::fill_n(header.entries + header.size, kBlock, spare_);
  }

  /// Room to grow costs nothing until it is touched.
  void start_arena(std::size_t blocks) {
    slabs_.resize(1);
    if (slabs_[0].size() < blocks * kBlock) slabs_[0] = HugeArray<Entry>(blocks * kBlock);
    arena_ = slabs_[0];
    overflow_ = {};
    blocks_taken_ = 0;
  }

  Entry* allocate(std::size_t blocks) {
    // After a clustered start most rows grow at once, and the threads would queue for a lock.
    const std::size_t end = blocks_taken_ += blocks;
    if (end * kBlock <= arena_.size()) return arena_.subspan((end - blocks) * kBlock).data();
    const std::scoped_lock lock(mutex_);
    if (overflow_.size() < blocks * kBlock) overflow_ = slabs_.emplace_back(end * kBlock);
    return std::exchange(overflow_, overflow_.subspan(blocks * kBlock)).data();
  }

  Entry spare_{};
  HugeArray<Header> headers_;
  std::vector<std::uint8_t> weights_;
  bool weighed_ = false;
  std::atomic<std::size_t> entries_ = 0;  ///< When last filled or tidied.

  alignas(kCacheLine) std::atomic<std::size_t> blocks_taken_ = 0;
  std::span<Entry> arena_;  ///< The first slab.
  std::mutex mutex_;
  std::vector<HugeArray<Entry>> slabs_;
  std::span<Entry> overflow_;  ///< What is free in the last of any others.
};

}  // namespace lyre::cpu
