#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "core/types.hpp"

namespace lyre {

/// Sparse rows of counts by topic: a slice of the word-topic table, or the changes to one.
///
/// The layout is the same in memory, on the wire and on a GPU, so moving rows needs no packing. A row
/// lists its non-zero entries by rising topic. An entry is the number
///
///     code << topic_bits | topic,      code = 0, 1, 2, 3, ... for count = 1, -1, 2, -2, ...
///
/// written 15 bits to a 16-bit unit, lowest first; a unit's top bit says that another follows. At 1,000
/// topics, counts up to 16 take two bytes and counts up to half a million take four.
///
/// Rows are move-only, so that those handed to a collective cannot be sampled while in flight.
class CountRows {
 public:
  using Unit = std::uint16_t;
  static constexpr unsigned kUnitBits = 15;
  static constexpr Unit kMoreFollows = 1U << kUnitBits;
  static constexpr unsigned kMostUnitsInEntry = 4;

  /// No rows yet.
  explicit CountRows(std::uint32_t topics);
  /// Adopts rows that are already in the layout above; row r is the units from offsets[r] to
  /// offsets[r + 1]. Nothing is checked: see well_formed().
  CountRows(std::uint32_t topics, std::vector<std::uint64_t> offsets, std::vector<Unit> units);
  /// `rows` empty rows.
  static CountRows zeros(std::uint32_t topics, std::size_t rows);

  CountRows(CountRows&&) noexcept = default;
  CountRows& operator=(CountRows&&) noexcept = default;
  CountRows(const CountRows&) = delete;
  CountRows& operator=(const CountRows&) = delete;
  ~CountRows() = default;
  [[nodiscard]] CountRows clone() const { return {topics_, offsets_, units_}; }
  /// Gives up the offsets and the units, so that their memory can be used again.
  [[nodiscard]] std::pair<std::vector<std::uint64_t>, std::vector<Unit>> release() && {
    return {std::move(offsets_), std::move(units_)};
  }

  [[nodiscard]] std::uint32_t topics() const { return topics_; }
  [[nodiscard]] unsigned topic_bits() const { return topic_bits_; }
  [[nodiscard]] std::size_t rows() const { return offsets_.size() - 1; }
  [[nodiscard]] std::span<const std::uint64_t> offsets() const { return offsets_; }
  [[nodiscard]] std::span<const Unit> units() const { return units_; }
  [[nodiscard]] std::span<const Unit> units(std::size_t row) const {
    return units().subspan(offsets_[row], offsets_[row + 1] - offsets_[row]);
  }
  /// Entries in all rows; takes a pass over them.
  [[nodiscard]] std::uint64_t nonzeros() const;
  /// Whether the offsets and units follow the layout, for rows that came from a file.
  [[nodiscard]] bool well_formed() const;

  /// Calls visit(Topic, Count) for each entry of a row.
  template <typename Visit>
  void for_each(std::size_t row, Visit visit) const {
    const std::span<const Unit> span = units(row);
    for (const Unit *unit = span.data(), *end = unit + span.size(); unit != end;) {
      const Entry entry = read_entry(unit);
      visit(entry.topic, entry.count);
    }
  }

  /// Calls put(Unit) for each unit of an entry. The count must not be zero.
  template <typename Put>
  static void encode(unsigned topic_bits, Topic topic, Count count, Put put) {
    const std::int64_t wide = count;
    const auto code = static_cast<std::uint64_t>(wide > 0 ? 2 * (wide - 1) : (-2 * wide) - 1);
    std::uint64_t value = code << topic_bits | topic;
    for (; value >= kMoreFollows; value >>= kUnitBits) put(static_cast<Unit>(value | kMoreFollows));
    put(static_cast<Unit>(value));
  }

  /// Adds an entry to the row being written. Topics must rise and the count must not be zero.
  void push(Topic topic, Count count) {
    encode(topic_bits_, topic, count, [&](Unit unit) { units_.push_back(unit); });
  }
  void end_row() { offsets_.push_back(units_.size()); }

  /// Copies rows [first, last) of `source` to the end.
  void append(const CountRows& source, std::size_t first, std::size_t last);
  /// Likewise for rows that lie elsewhere: `units` starts at the first of `offsets` and ends at the last.
  void append(std::span<const std::uint64_t> offsets, const Unit* units);
  /// Writes left[left_row] + sign * right[right_row] as a new row.
  void append_sum(const CountRows& left, std::size_t left_row, const CountRows& right, std::size_t right_row,
                  Count sign = 1);

  void reserve(std::size_t rows, std::size_t units);
  /// Drops the rows and keeps the memory.
  void clear();

  bool operator==(const CountRows&) const = default;

 private:
  struct Entry {
    Topic topic;
    Count count;
  };

  Entry read_entry(const Unit*& unit) const {
    std::uint64_t value = *unit & (kMoreFollows - 1U);
    for (unsigned shift = kUnitBits; (*unit++ & kMoreFollows) != 0; shift += kUnitBits) {
      value |= std::uint64_t{*unit & (kMoreFollows - 1U)} << shift;
    }
    const std::uint64_t code = value >> topic_bits_;
    const auto magnitude = static_cast<std::int64_t>(code >> 1U) + 1;
    return {static_cast<Topic>(value & ((1U << topic_bits_) - 1)),
            static_cast<Count>((code & 1U) != 0 ? -magnitude : magnitude)};
  }

  std::uint32_t topics_;
  unsigned topic_bits_;
  std::vector<std::uint64_t> offsets_;
  std::vector<Unit> units_;
};

/// left + sign * right, row by row.
CountRows sum_rows(const CountRows& left, const CountRows& right, Count sign = 1, int threads = 1);

/// Adds each topic's counts, over all rows, to `totals`.
void add_column_sums(const CountRows& rows, TopicTotals& totals);

}  // namespace lyre
