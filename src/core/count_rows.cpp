#include "core/count_rows.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/parallel_rows.hpp"

namespace lyre {

CountRows::CountRows(std::uint32_t topics) : CountRows(topics, {0}, {}) {}

CountRows::CountRows(std::uint32_t topics, std::vector<std::uint64_t> offsets, std::vector<Unit> units)
    : topics_(topics),
      topic_bits_(static_cast<unsigned>(std::bit_width(std::max(topics, 1U) - 1))),
      offsets_(std::move(offsets)),
      units_(std::move(units)) {}

CountRows CountRows::zeros(std::uint32_t topics, std::size_t rows) {
  return {topics, std::vector<std::uint64_t>(rows + 1), {}};
}

std::uint64_t CountRows::nonzeros() const {
  // Sums as narrow as the units take a quarter of the vector instructions.
  constexpr std::size_t kBlock = 1U << kUnitBits;
  std::uint64_t entries = units_.size();
  for (std::size_t first = 0; first < units_.size(); first += kBlock) {
    Unit continued = 0;
    for (const Unit unit : units().subspan(first, std::min(kBlock, units_.size() - first)))
      continued += unit >> kUnitBits;
    entries -= continued;
  }
  return entries;
}

bool CountRows::well_formed() const {
  if (topics_ == 0 || topics_ > kMaxTopics || offsets_.empty() || offsets_.front() != 0 ||
      offsets_.back() != units_.size() || !std::is_sorted(offsets_.begin(), offsets_.end())) {
    return false;
  }
  for (std::size_t row = 0; row < rows(); ++row) {
    unsigned open_units = 0;
    for (const Unit unit : units(row)) {
      open_units = unit >= kMoreFollows ? open_units + 1 : 0;
      if (open_units == kMostUnitsInEntry) return false;
    }
    if (open_units != 0) return false;
    std::uint32_t lowest_allowed = 0;
    bool valid = true;
    for_each(row, [&](Topic topic, Count count) {
      valid = valid && topic >= lowest_allowed && topic < topics_ && count != 0;
      lowest_allowed = topic + 1U;
    });
    if (!valid) return false;
  }
  return true;
}

void CountRows::append(const CountRows& source, std::size_t first, std::size_t last) {
  append(source.offsets().subspan(first, last - first + 1), source.units_.data() + source.offsets_[first]);
}

void CountRows::append(std::span<const std::uint64_t> offsets, const Unit* units) {
  const std::uint64_t shift = units_.size() - offsets.front();
  units_.insert(units_.end(), units, units + (offsets.back() - offsets.front()));
  for (auto end = offsets_.insert(offsets_.end(), offsets.begin() + 1, offsets.end()); end != offsets_.end();
       ++end) {
    *end += shift;
  }
}

void CountRows::append_sum(const CountRows& left, std::size_t left_row, const CountRows& right,
                           std::size_t right_row, Count sign) {
  const std::span<const Unit> left_units = left.units(left_row);
  const Unit* unread = left_units.data();
  const Unit* const end = unread + left_units.size();
  right.for_each(right_row, [&](Topic topic, Count change) {
    Count count = sign * change;
    while (unread != end) {
      const Unit* after = unread;
      const Entry entry = left.read_entry(after);
      if (entry.topic > topic) break;
      unread = after;
      if (entry.topic == topic) {
        count += entry.count;
        break;
      }
      push(entry.topic, entry.count);
    }
    if (count != 0) push(topic, count);
  });
  units_.insert(units_.end(), unread, end);
  end_row();
}

void CountRows::reserve(std::size_t rows, std::size_t units) {
  offsets_.reserve(rows + 1);
  units_.reserve(units);
}

void CountRows::clear() {
  offsets_.assign(1, 0);
  units_.clear();
}

CountRows sum_rows(const CountRows& left, const CountRows& right, Count sign, int threads) {
  const auto units_before = [&](std::size_t row) { return left.offsets()[row] + right.offsets()[row]; };
  const std::vector<std::size_t> cuts =
      cut_evenly(left.rows(), threads, [&](std::size_t row) { return units_before(row) + row; });
  return build_rows(left.topics(), cuts, threads, [&](std::size_t first, std::size_t last, CountRows& sum) {
    sum.reserve(last - first, std::max(left.offsets()[last] - left.offsets()[first],
                                       right.offsets()[last] - right.offsets()[first]));
    for (std::size_t row = first; row < last; ++row) sum.append_sum(left, row, right, row, sign);
  });
}

void add_column_sums(const CountRows& rows, TopicTotals& totals) {
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    rows.for_each(row, [&](Topic topic, Count count) { totals[topic] += count; });
  }
}

}  // namespace lyre
