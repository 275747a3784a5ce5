#include "comm/row_format.hpp"

#include <utility>

#include "core/topic_tally.hpp"
#include "lyre/error.hpp"

namespace lyre {
namespace {

constexpr unsigned kBitsInShapeByte = 7;
constexpr unsigned kShapeContinues = 1U << kBitsInShapeByte;

void put_number(Bytes& shape, std::uint64_t number) {
  for (; number >= kShapeContinues; number >>= kBitsInShapeByte) {
    shape.push_back(static_cast<std::byte>(number | kShapeContinues));
  }
  shape.push_back(static_cast<std::byte>(number));
}

std::uint64_t take_number(const Bytes& shape, std::size_t& next) {
  std::uint64_t number = 0;
  for (unsigned shift = 0; next < shape.size() && shift < 64; shift += kBitsInShapeByte) {
    const auto byte = std::to_integer<std::uint64_t>(shape[next++]);
    number |= (byte % kShapeContinues) << shift;
    if (byte < kShapeContinues) return number;
  }
  throw Error("rows arrived with damaged lengths");
}

}  // namespace

std::span<const CountRows::Unit> RowFormat<CountRows>::units(const CountRows& rows, RowRange range) {
  const std::uint64_t begin = rows.offsets()[range.first];
  return rows.units().subspan(begin, rows.offsets()[range.last] - begin);
}

Bytes RowFormat<CountRows>::shape(const CountRows& rows, RowRange range) {
  Bytes shape;
  shape.reserve(2 * (range.last - range.first));
  put_number(shape, rows.topics());
  for (std::size_t row = range.first; row < range.last; ++row) put_number(shape, rows.units(row).size());
  return shape;
}

CountRows RowFormat<CountRows>::assemble(const Bytes& shape, std::vector<Unit> units) {
  std::size_t next = 0;
  const auto topics = static_cast<std::uint32_t>(take_number(shape, next));
  std::vector<std::uint64_t> offsets{0};
  offsets.reserve(shape.size());
  while (next < shape.size()) offsets.push_back(offsets.back() + take_number(shape, next));
  if (offsets.back() != units.size()) throw Error("rows arrived whose lengths do not match their entries");
  return {topics, std::move(offsets), std::move(units)};
}

CountRows RowFormat<CountRows>::select(const CountRows& rows, const RowIndices& places) {
  std::size_t units = 0;
  for (const std::uint32_t row : places) units += rows.units(row).size();
  CountRows selected(rows.topics());
  selected.reserve(places.size(), units);
  for (const std::uint32_t row : places) selected.append(rows, row, row + 1);
  return selected;
}

CountRows RowFormat<CountRows>::join(std::vector<CountRows> parts) {
  if (parts.size() == 1) return std::move(parts.front());
  std::size_t rows = 0;
  std::size_t units = 0;
  for (const CountRows& part : parts) {
    rows += part.rows();
    units += part.units().size();
  }
  CountRows joined(parts.front().topics());
  joined.reserve(rows, units);
  for (const CountRows& part : parts) joined.append(part, 0, part.rows());
  return joined;
}

CountRows RowFormat<CountRows>::add(const CountRows& base, std::span<const CountRows> addends,
                                    std::span<const RowIndices> places) {
  for (std::size_t addend = 0; addend < addends.size(); ++addend) {
    if (addends[addend].rows() != places[addend].size()) throw Error("the ranks disagree on a table's rows");
  }
  CountRows sum(base.topics());
  sum.reserve(base.rows(), base.units().size());
  TopicTally tally(base.topics());
  const auto count_in = [&](Topic topic, Count count) { tally.add(topic, count); };
  std::vector<std::size_t> next(addends.size());
  for (std::size_t row = 0; row < base.rows(); ++row) {
    bool changed = false;
    for (std::size_t addend = 0; addend < addends.size(); ++addend) {
      if (next[addend] == places[addend].size() || places[addend][next[addend]] != row) continue;
      changed = changed || !addends[addend].units(next[addend]).empty();
      addends[addend].for_each(next[addend]++, count_in);
    }
    if (changed) {
      base.for_each(row, count_in);
      tally.drain([&](Topic topic, Count count) { sum.push(topic, count); });
      sum.end_row();
    } else {
      sum.append(base, row, row + 1);
    }
  }
  return sum;
}

}  // namespace lyre
