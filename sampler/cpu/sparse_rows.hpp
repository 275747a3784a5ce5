#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/count_rows.hpp"
#include "core/topic_tally.hpp"
#include "core/types.hpp"
#include "cpu/huge_vector.hpp"

namespace lyre::cpu {

/// Entries in a block of a row; a multiple of every vector width in use.
inline constexpr std::uint32_t kBlock = 16;

/// Sparse rows that change in place and that vector code can read.
///
/// A row is a run of blocks in one arena. Its entries are in no order, and spare slots hold topic K with
/// count 0. With 16-bit cells a block is one cache line; rows that could overflow those use 32-bit cells.
template <typename Cell>
class SparseRows {
 public:
  struct Block {
    std::array<Topic, kBlock> topics;
    std::array<Cell, kBlock> counts;
  };
  struct Header {
    std::uint32_t first_block;
    std::uint16_t size;
    std::uint16_t capacity_blocks;
  };

  /// Replaces the rows, which leaves each in the order of its topics and the arena without gaps.
  void assign(const CountRows& rows) {
    spare_.topics.fill(static_cast<Topic>(rows.topics()));
    topics_ = rows.topics();
    headers_.resize(rows.rows());
    blocks_.clear();
    // Room to grow costs nothing until it is touched.
    blocks_.reserve(2 * ((rows.units().size() / kBlock) + (2 * rows.rows())));
    for (std::size_t row = 0; row < rows.rows(); ++row) {
      const std::size_t units = std::min<std::size_t>(rows.units(row).size(), topics_);
      Header& header = headers_[row] = allocate(((units + (units / 8) + 2) / kBlock) + 1);
      Block* blocks = &blocks_[header.first_block];
      std::uint32_t size = 0;
      rows.for_each(row, [&](Topic topic, Count count) { put(blocks, size++, topic, count); });
      header.size = static_cast<std::uint16_t>(size);
    }
  }

  [[nodiscard]] CountRows packed() const {
    CountRows rows(topics_);
    rows.reserve(headers_.size(), blocks_.size() * kBlock);
    TopicTally tally(topics_);
    for (std::uint32_t row = 0; row < headers_.size(); ++row) {
      for_each(row, [&](Topic topic, Count count) { tally.add(topic, count); });
      tally.drain([&](Topic topic, Count count) { rows.push(topic, count); });
      rows.end_row();
    }
    return rows;
  }

  [[nodiscard]] std::size_t rows() const { return headers_.size(); }
  [[nodiscard]] const Header& header(std::uint32_t row) const { return headers_[row]; }
  [[nodiscard]] const Block* blocks(std::uint32_t row) const {
    return blocks_.data() + headers_[row].first_block;
  }
  static Topic topic_at(const Block* blocks, std::uint32_t slot) {
    return blocks[slot / kBlock].topics[slot % kBlock];
  }

  template <typename Visit>
  void for_each(std::uint32_t row, Visit visit) const {
    const Block* first = blocks(row);
    for (std::uint32_t slot = 0; slot < headers_[row].size; ++slot) {
      visit(topic_at(first, slot), static_cast<Count>(first[slot / kBlock].counts[slot % kBlock]));
    }
  }

  /// Gives a topic that the row lacks a slot with count 0. Other entries keep their slots.
  std::uint32_t add_slot(std::uint32_t row, Topic topic) {
    Header& header = headers_[row];
    if (header.size == header.capacity_blocks * kBlock) {
      const Header full = header;
      header = allocate(std::min<std::size_t>(full.capacity_blocks * 2U, (topics_ / kBlock) + 1));
      header.size = full.size;
      std::copy_n(&blocks_[full.first_block], full.capacity_blocks, &blocks_[header.first_block]);
    }
    put(&blocks_[header.first_block], header.size, topic, 0);
    return header.size++;
  }

  /// Moves one token between two slots. An emptied slot takes the row's last entry.
  void move(std::uint32_t row, std::uint32_t from, std::uint32_t to) {
    Header& header = headers_[row];
    Block* first = &blocks_[header.first_block];
    ++count_at(first, to);
    if (--count_at(first, from) == 0) {
      const std::uint32_t last = --header.size;
      put(first, from, topic_at(first, last), count_at(first, last));
      put(first, last, static_cast<Topic>(topics_), 0);
    }
  }

 private:
  static Cell& count_at(Block* blocks, std::uint32_t slot) {
    return blocks[slot / kBlock].counts[slot % kBlock];
  }
  static void put(Block* blocks, std::uint32_t slot, Topic topic, Count count) {
    blocks[slot / kBlock].topics[slot % kBlock] = topic;
    count_at(blocks, slot) = static_cast<Cell>(count);
  }
  Header allocate(std::size_t blocks) {
    const Header header{static_cast<std::uint32_t>(blocks_.size()), 0, static_cast<std::uint16_t>(blocks)};
    blocks_.insert(blocks_.end(), blocks, spare_);
    return header;
  }

  std::uint32_t topics_ = 0;
  Block spare_{};
  HugeVector<Header> headers_;
  HugeVector<Block> blocks_;
};

}  // namespace lyre::cpu
