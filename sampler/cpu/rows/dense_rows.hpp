#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <vector>

#include "core/count_rows.hpp"
#include "cpu/huge_vector.hpp"
#include "cpu/rows/sparse_rows.hpp"

namespace lyre::cpu {

/// A 16-bit count for every topic, padded to whole cache lines. With few topics, reading all of them in order
/// is quicker than looking up the ones that occur.
class DenseRows {
 public:
  using Cell = std::uint16_t;

  /// Measured: dense rows win up to a few hundred topics, and short rows move that point down. Beyond it,
  /// they win while rows hold a third of the topics.
  static bool pay(std::uint32_t topics, double rows, double tokens, double entries) {
    constexpr std::uint32_t kAlwaysDense = 128;
    constexpr std::uint32_t kMostDense = 256;
    return topics <= kAlwaysDense || (topics <= kMostDense && tokens >= topics * rows / 4) ||
           entries >= topics * rows / 3;
  }

  static constexpr std::size_t stride_for(std::uint32_t topics) {
    return std::size_t{(topics + (2 * kBlock) - 1) / (2 * kBlock)} * (2 * kBlock);
  }

  /// Each row must then be filled.
  void reset(std::uint32_t topics, std::size_t rows, std::size_t /*expected_entries*/) {
    topics_ = topics;
    stride_ = stride_for(topics);
    lengths_.resize(rows);
    longest_ = 0;
    cells_.clear();
    cells_.resize(rows * stride_);
  }

  /// Keeps its memory.
  void assign(const DenseRows& other) {
    topics_ = other.topics_;
    stride_ = other.stride_;
    cells_ = other.cells_;
    lengths_ = other.lengths_;
    longest_ = other.longest();
  }

  /// Sets the rows from `first` on.
  void fill(std::size_t first, const CountRows& source) {
    for (std::size_t row = 0; row < source.rows(); ++row) {
      Cell* const to = cells(static_cast<std::uint32_t>(first + row));
      std::fill_n(to, stride_, 0);
      Cell length = 0;
      source.for_each(row, [&](Topic topic, Count count) { length += to[topic] = static_cast<Cell>(count); });
      lengths_[first + row] = length;
      for (Cell seen = longest_; seen < length && !longest_.compare_exchange_weak(seen, length);) {
      }
    }
  }

  /// Returns the entries, since a dense row has only one order.
  [[nodiscard]] std::size_t tidy(int threads) const {
    const std::vector<std::size_t> cuts =
        cut_evenly(cells_.size(), threads, [](std::size_t cell) { return cell / kBlock; });
    std::atomic<std::size_t> zeros = 0;
    parallel_for(threads, cuts.size() - 1, [&](std::size_t range, int /*thread*/) {
      zeros += std::count(cells_.data() + cuts[range], cells_.data() + cuts[range + 1], Cell{0});
    });
    return cells_.size() - zeros;
  }

  [[nodiscard]] std::size_t rows() const { return cells_.size() / stride_; }
  /// In cells.
  [[nodiscard]] std::size_t size() const { return cells_.size(); }
  [[nodiscard]] std::size_t stride() const { return stride_; }
  /// The tokens of each row, and the most of them.
  [[nodiscard]] const Cell* lengths() const { return lengths_.data(); }
  [[nodiscard]] Cell longest() const { return longest_; }
  [[nodiscard]] Cell* cells(std::uint32_t row) { return cells_.data() + (row * stride_); }

  /// By rising topic.
  template <typename Visit>
  void for_each(std::uint32_t row, Visit visit) const {
    for (std::uint32_t topic = 0; topic < topics_; ++topic) {
      if (const Count count = cells_[(row * stride_) + topic]; count != 0)
        visit(static_cast<Topic>(topic), count);
    }
  }

 private:
  std::uint32_t topics_ = 0;
  std::size_t stride_ = kBlock;
  HugeArray<Cell> cells_;
  HugeArray<Cell> lengths_;
  std::atomic<Cell> longest_ = 0;
};

}  // namespace lyre::cpu
