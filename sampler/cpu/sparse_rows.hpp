#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "core/count_rows.hpp"
#include "core/topic_tally.hpp"
#include "core/types.hpp"
#include "cpu/huge_vector.hpp"

namespace lyre::cpu {

/// Rows are padded to a multiple of this many entries, which every vector width in use divides.
inline constexpr std::uint32_t kBlock = 16;

/// Sparse rows that change in place and that vector code can read.
///
/// A row is a run of blocks in one arena. Its entries are in no order, and spare slots hold topic K with
/// count 0. With 16-bit fields a block is one cache line; rows that could overflow those use 32-bit fields.
template <typename Field>
class SparseRows {
 public:
  struct Entry {
    Field topic;
    Field count;
  };
  struct Header {
    std::uint32_t first_block;
    std::uint16_t size;
    std::uint16_t capacity_blocks;
    float tokens;
  };

  /// Replaces the rows, which leaves each in the order of its topics and the arena without gaps.
  void assign(const CountRows& rows) {
    spare_ = {.topic = static_cast<Field>(rows.topics()), .count = 0};
    headers_.resize(rows.rows());
    arena_.clear();
    // Room to grow costs nothing until it is touched.
    arena_.reserve(2 * (rows.units().size() + (2 * rows.rows() * kBlock)));
    for (std::size_t row = 0; row < rows.rows(); ++row) {
      const std::size_t units = std::min<std::size_t>(rows.units(row).size(), rows.topics());
      Header& header = headers_[row];
      allocate(header, blocks_for(units));
      Entry* const first = entries(header);
      Entry* end = first;
      std::int64_t tokens = 0;
      rows.for_each(row, [&](Topic topic, Count count) {
        *end++ = {.topic = topic, .count = static_cast<Field>(count)};
        tokens += count;
      });
      header.size = static_cast<std::uint16_t>(end - first);
      header.tokens = static_cast<float>(tokens);
    }
    set_typical_blocks();
  }

  /// Puts each row in the order of its topics, and closes the arena's gaps when they have grown large.
  void tidy() {
    TopicTally tally(spare_.topic);
    std::size_t blocks_in_use = 0;
    for (std::uint32_t row = 0; row < headers_.size(); ++row) {
      for_each(row, [&](Topic topic, Count count) { tally.add(topic, count); });
      Entry* end = entries(headers_[row]);
      tally.drain(
          [&](Topic topic, Count count) { *end++ = {.topic = topic, .count = static_cast<Field>(count)}; });
      blocks_in_use += blocks_for(headers_[row].size);
    }
    if (arena_.size() > blocks_in_use * kBlock * 5 / 4) assign(packed());
    set_typical_blocks();
  }

  [[nodiscard]] CountRows packed() const {
    CountRows rows(spare_.topic);
    rows.reserve(headers_.size(), arena_.size());
    TopicTally tally(spare_.topic);
    for (std::uint32_t row = 0; row < headers_.size(); ++row) {
      for_each(row, [&](Topic topic, Count count) { tally.add(topic, count); });
      tally.drain([&](Topic topic, Count count) { rows.push(topic, count); });
      rows.end_row();
    }
    return rows;
  }

  [[nodiscard]] std::size_t rows() const { return headers_.size(); }
  [[nodiscard]] Entry spare() const { return spare_; }
  /// Enough blocks for most rows.
  [[nodiscard]] std::size_t typical_blocks() const { return typical_blocks_; }
  [[nodiscard]] Header& header(std::uint32_t row) { return headers_[row]; }
  [[nodiscard]] Entry* entries(const Header& header) {
    return arena_.data() + (std::size_t{header.first_block} * kBlock);
  }

  template <typename Visit>
  void for_each(std::uint32_t row, Visit visit) const {
    const Header& header = headers_[row];
    for (const Entry entry :
         std::span(arena_).subspan(std::size_t{header.first_block} * kBlock, header.size)) {
      visit(static_cast<Topic>(entry.topic), static_cast<Count>(entry.count));
    }
  }

  /// Gives a topic that the row lacks a slot with count 0. Entries keep their slots, not their addresses.
  std::uint32_t add_slot(Header& header, Topic topic) {
    if (header.size == header.capacity_blocks * kBlock) [[unlikely]] {
      const Header full = header;
      allocate(header, std::min<std::size_t>(full.capacity_blocks * 2U, (spare_.topic / kBlock) + 1));
      std::copy_n(entries(full), full.size, entries(header));
    }
    entries(header)[header.size].topic = topic;
    return header.size++;
  }

  /// Moves one token between two slots. An emptied slot takes the row's last entry.
  void move(Header& header, std::uint32_t from, std::uint32_t to) {
    Entry* const row = entries(header);
    ++row[to].count;
    if (--row[from].count == 0) {
      row[from] = row[--header.size];
      row[header.size] = spare_;
    }
  }

 private:
  static std::size_t blocks_for(std::size_t entries) { return ((entries + (entries / 8) + 2) / kBlock) + 1; }

  void set_typical_blocks() {
    std::size_t entries = 0;
    for (const Header& header : headers_) entries += header.size;
    typical_blocks_ = (entries * 3 / 2 / std::max<std::size_t>(headers_.size(), 1) / kBlock) + 1;
  }

  void allocate(Header& header, std::size_t blocks) {
    header.first_block = static_cast<std::uint32_t>(arena_.size() / kBlock);
    header.capacity_blocks = static_cast<std::uint16_t>(blocks);
    arena_.insert(arena_.end(), blocks * kBlock, spare_);
  }

  Entry spare_{};
  std::size_t typical_blocks_ = 0;
  HugeVector<Header> headers_;
  HugeVector<Entry> arena_;
};

}  // namespace lyre::cpu
