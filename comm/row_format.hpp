#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "comm/communicator.hpp"
#include "core/count_rows.hpp"

namespace lyre {

/// Rows [first, last) of some table.
struct RowRange {
  std::size_t first = 0;
  std::size_t last = 0;

  [[nodiscard]] bool empty() const { return first == last; }
};

/// Places of rows in some table; rising, but for select().
using RowIndices = std::vector<std::uint32_t>;

/// All that the collectives know of a kind of row, beyond `rows()` and that it can be moved. Specialise it,
/// with the members below, to move another kind.
template <typename Rows>
struct RowFormat;

template <>
struct RowFormat<CountRows> {
  using Unit = CountRows::Unit;

  /// A range of rows travels as two messages. Its units are sent from where they lie, and are received into
  /// the array that the new rows adopt.
  static std::span<const Unit> units(const CountRows& rows, RowRange range);
  /// The rest: the topics and each row's length, at 7 bits to a byte, so most rows take one byte.
  static Bytes shape(const CountRows& rows, RowRange range);
  static CountRows assemble(const Bytes& shape, std::vector<Unit> units);

  static CountRows select(const CountRows& rows, const RowIndices& places);
  /// One after another. There is at least one part.
  static CountRows join(std::vector<CountRows> parts);
  /// `base`, with row i of addends[a] added to row places[a][i].
  static CountRows add(const CountRows& base, std::span<const CountRows> addends,
                       std::span<const RowIndices> places);
};

}  // namespace lyre
