#pragma once

#include "comm/row_format.hpp"
#include "core/expected_rows.hpp"

namespace lyre {

template <>
struct RowFormat<ExpectedRows> {
  using Unit = float;

  static std::span<const Unit> units(const ExpectedRows& rows, RowRange range) {
    return rows.floats(range.first, range.last);
  }
  /// Only the number of topics.
  static Bytes shape(const ExpectedRows& rows, RowRange range);
  static ExpectedRows assemble(const Bytes& shape, std::vector<Unit> units);

  static ExpectedRows select(const ExpectedRows& rows, const RowIndices& places);
  static ExpectedRows join(std::vector<ExpectedRows> parts);
  /// The addends are taken in order, so that the sums round alike in every run.
  static ExpectedRows add(ExpectedRows base, std::span<const ExpectedRows> addends,
                          std::span<const RowIndices> places);
};

}  // namespace lyre
