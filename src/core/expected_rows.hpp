#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "core/types.hpp"

namespace lyre {

/// Rows with a float for every topic: the tokens that PLSI expects there, of some words or documents.
///
/// A row is padded with zeros to a multiple of the widest vector. The layout is the same in memory, on the
/// wire and on a GPU. Like CountRows they are move-only.
class ExpectedRows {
 public:
  static constexpr std::size_t kTopicsInVector = 16;
  /// EM takes most cells towards zero, never to it. A finished model leaves out those with fewer tokens.
  static constexpr float kLeastEntry = 1e-6F;

  /// The floats in a row.
  static constexpr std::size_t width_for(std::size_t topics) {
    return (topics + kTopicsInVector - 1) / kTopicsInVector * kTopicsInVector;
  }

  /// Adopts whole rows.
  explicit ExpectedRows(std::uint32_t topics, std::vector<float> floats = {})
      : topics_(topics), floats_(std::move(floats)) {}
  static ExpectedRows zeros(std::uint32_t topics, std::size_t rows) {
    return ExpectedRows(topics, std::vector<float>(rows * width_for(topics)));
  }

  ExpectedRows(ExpectedRows&&) noexcept = default;
  ExpectedRows& operator=(ExpectedRows&&) noexcept = default;
  ExpectedRows(const ExpectedRows&) = delete;
  ExpectedRows& operator=(const ExpectedRows&) = delete;
  ~ExpectedRows() = default;
  [[nodiscard]] ExpectedRows clone() const { return ExpectedRows(topics_, floats_); }

  [[nodiscard]] std::uint32_t topics() const { return topics_; }
  [[nodiscard]] std::size_t width() const { return width_for(topics_); }
  [[nodiscard]] std::size_t rows() const { return floats_.size() / width(); }

  /// All the rows, or rows [first, last), with their padding.
  [[nodiscard]] std::span<float> floats() { return floats_; }
  [[nodiscard]] std::span<const float> floats() const { return floats_; }
  [[nodiscard]] std::span<const float> floats(std::size_t first, std::size_t last) const {
    return floats().subspan(first * width(), (last - first) * width());
  }
  [[nodiscard]] std::span<float> row(std::size_t row) { return floats().subspan(row * width(), topics_); }
  [[nodiscard]] std::span<const float> row(std::size_t row) const {
    return floats().subspan(row * width(), topics_);
  }

  /// Calls visit(Topic, float) for each cell of a row that has kLeastEntry or more.
  template <typename Visit>
  void for_each(std::size_t index, Visit visit) const {
    const std::span<const float> cells = row(index);
    for (std::size_t topic = 0; topic < cells.size(); ++topic) {
      if (cells[topic] >= kLeastEntry) visit(static_cast<Topic>(topic), cells[topic]);
    }
  }
  /// How many such cells there are; takes a pass over them.
  [[nodiscard]] std::uint64_t nonzeros() const {
    std::uint64_t entries = 0;
    for (const float cell : floats()) entries += cell >= kLeastEntry ? 1 : 0;
    return entries;
  }

  void reserve(std::size_t rows) { floats_.reserve(rows * width()); }
  /// Copies rows [first, last) of `source` to the end.
  void append(const ExpectedRows& source, std::size_t first, std::size_t last) {
    const std::span<const float> more = source.floats(first, last);
    floats_.insert(floats_.end(), more.begin(), more.end());
  }
  void add_row(std::size_t index, const ExpectedRows& source, std::size_t source_index) {
    const std::span<float> sums = row(index);
    const std::span<const float> addends = source.row(source_index);
    for (std::size_t topic = 0; topic < sums.size(); ++topic) sums[topic] += addends[topic];
  }
  /// Drops the rows and keeps the memory.
  void clear() { floats_.clear(); }

 private:
  std::uint32_t topics_;
  std::vector<float> floats_;
};

/// Gives a row for each of the words that it is asked for.
using ExpectedRowSource = std::function<ExpectedRows(std::span<const WordId>)>;

}  // namespace lyre
