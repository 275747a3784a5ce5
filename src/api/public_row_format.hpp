#pragma once

#include <algorithm>
#include <functional>

#include "comm/row_format.hpp"
#include "lyre/collectives.hpp"

namespace lyre {

template <>
struct RowFormat<collectives::Rows> {
  using Rows = collectives::Rows;
  using Unit = double;

  static std::span<const Unit> units(const Rows& rows, RowRange range) {
    return rows.values().subspan(range.first * rows.width(), (range.last - range.first) * rows.width());
  }

  static Bytes shape(const Rows& rows, RowRange /*range*/) {
    const std::uint64_t width = rows.width();
    return to_bytes(std::span(&width, 1));
  }

  static Rows assemble(const Bytes& shape, std::vector<Unit> units) {
    return {std::move(units), from_bytes<std::uint64_t>(shape).at(0)};
  }

  static Rows select(const Rows& rows, const RowIndices& places) {
    Rows selected(places.size(), rows.width());
    for (std::size_t row = 0; row < places.size(); ++row)
      std::ranges::copy(rows[places[row]], selected[row].begin());
    return selected;
  }

  static Rows join(std::vector<Rows> parts) {
    if (parts.size() == 1) return std::move(parts.front());
    std::vector<Unit> values;
    for (const Rows& part : parts) {
      require_alike(part.width() == parts.front().width());
      values.insert(values.end(), part.values().begin(), part.values().end());
    }
    return {std::move(values), parts.front().width()};
  }

  static Rows add(const Rows& base, std::span<const Rows> addends, std::span<const RowIndices> places) {
    Rows sum({base.values().begin(), base.values().end()}, base.width());
    for (std::size_t index = 0; index < addends.size(); ++index) {
      const Rows& addend = addends[index];
      require_alike(addend.width() == sum.width() && addend.rows() == places[index].size());
      for (std::size_t row = 0; row < addend.rows(); ++row) {
        const std::span<Unit> target = sum[places[index][row]];
        std::ranges::transform(target, addend[row], target.begin(), std::plus());
      }
    }
    return sum;
  }

 private:
  static void require_alike(bool alike) {
    if (!alike) throw InputError("the ranks gave a collective rows of different shapes");
  }
};

}  // namespace lyre
