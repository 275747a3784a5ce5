#pragma once

#include <cstdint>
#include <span>

#include "core/count_rows.hpp"

// The entries of CountRows, read and written with no branch on whether they take one unit or two. With
// thousands of topics, that is as good as random.

namespace lyre::cpu {

/// As CountRows::for_each.
template <typename Visit>
void for_each_quickly(std::span<const CountRows::Unit> units, unsigned topic_bits, Visit visit) {
  constexpr std::uint64_t kBits = CountRows::kMoreFollows - 1U;
  const std::uint64_t topic_mask = (std::uint64_t{1} << topic_bits) - 1;
  for (const CountRows::Unit *unit = units.data(), *end = unit + units.size(); unit != end; ++unit) {
    const std::uint64_t first = *unit;
    const std::uint64_t more = first >> CountRows::kUnitBits;
    unit += more;
    std::uint64_t value = (first & kBits) | ((*unit & kBits & (0 - more)) << CountRows::kUnitBits);
    for (unsigned shift = 2 * CountRows::kUnitBits; *unit > kBits; shift += CountRows::kUnitBits) [[unlikely]]
      value |= (*++unit & kBits) << shift;
    const std::uint64_t code = value >> topic_bits;
    const auto negative = static_cast<Count>(code & 1U);
    visit(static_cast<Topic>(value & topic_mask),
          ((static_cast<Count>(code >> 1U) + 1) ^ -negative) + negative);
  }
}

/// As CountRows::encode, but it may spoil the unit after the entry. Returns the entry's end.
inline CountRows::Unit* write_quickly(CountRows::Unit* units, unsigned topic_bits, Topic topic, Count count) {
  const std::uint64_t value = (2 * static_cast<std::uint64_t>(count - 1)) << topic_bits | topic;
  if (value >> (2 * CountRows::kUnitBits) != 0) [[unlikely]] {
    CountRows::encode(topic_bits, topic, count, [&](CountRows::Unit unit) { *units++ = unit; });
    return units;
  }
  const std::uint64_t more = value >= CountRows::kMoreFollows ? 1 : 0;
  units[0] = static_cast<CountRows::Unit>(value | (more << CountRows::kUnitBits));
  units[1] = static_cast<CountRows::Unit>(value >> CountRows::kUnitBits);
  return units + 1 + more;
}

}  // namespace lyre::cpu
