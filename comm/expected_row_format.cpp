#include "comm/expected_row_format.hpp"

#include <utility>

#include "lyre/error.hpp"

namespace lyre {

Bytes RowFormat<ExpectedRows>::shape(const ExpectedRows& rows, RowRange /*range*/) {
  const std::uint32_t topics = rows.topics();
  return to_bytes(std::span(&topics, 1));
}

ExpectedRows RowFormat<ExpectedRows>::assemble(const Bytes& shape, std::vector<Unit> units) {
  const std::vector<std::uint32_t> topics = from_bytes<std::uint32_t>(shape);
  if (topics.size() != 1 || topics[0] == 0 || units.size() % ExpectedRows::width_for(topics[0]) != 0) {
    throw Error("rows arrived whose lengths do not match their entries");
  }
  return ExpectedRows(topics[0], std::move(units));
}

ExpectedRows RowFormat<ExpectedRows>::select(const ExpectedRows& rows, const RowIndices& places) {
  ExpectedRows selected(rows.topics());
  selected.reserve(places.size());
  for (const std::uint32_t row : places) selected.append(rows, row, row + 1);
  return selected;
}

ExpectedRows RowFormat<ExpectedRows>::join(std::vector<ExpectedRows> parts) {
  if (parts.size() == 1) return std::move(parts.front());
  std::size_t rows = 0;
  for (const ExpectedRows& part : parts) rows += part.rows();
  ExpectedRows joined(parts.front().topics());
  joined.reserve(rows);
  for (const ExpectedRows& part : parts) joined.append(part, 0, part.rows());
  return joined;
}

ExpectedRows RowFormat<ExpectedRows>::add(ExpectedRows base, std::span<const ExpectedRows> addends,
                                          std::span<const RowIndices> places) {
  for (std::size_t addend = 0; addend < addends.size(); ++addend) {
    if (addends[addend].rows() != places[addend].size()) throw Error("the ranks disagree on a table's rows");
    std::size_t next = 0;
    for (const std::uint32_t row : places[addend]) base.add_row(row, addends[addend], next++);
  }
  return base;
}

}  // namespace lyre
