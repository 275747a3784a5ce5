#pragma once

// Reads and writes the layout of CountRows. A row can be entered at any unit, so threads share it out.

#include <cstdint>

#include "cuda/device/launch.hpp"

namespace lyre::gpu {

constexpr unsigned kUnitBits = 15;
constexpr std::uint32_t kMoreFollows = 1U << kUnitBits;
constexpr std::uint32_t kUnitsInLength = sizeof(std::uint32_t) / sizeof(Unit);

struct Cell {
  std::uint32_t topic;
  Count count;
};

struct WordRow {
  const Unit* units;
  std::uint32_t length;
  unsigned topic_bits;

  __device__ WordRow(const RowsView& rows, std::uint32_t row, unsigned bits)
      : units(rows.units + rows.starts[row]), length(rows.lengths[row]), topic_bits(bits) {}
  __device__ WordRow(const Unit* first, std::uint32_t count, unsigned bits)
      : units(first), length(count), topic_bits(bits) {}

  [[nodiscard]] __device__ bool starts_entry(std::uint32_t index) const {
    return index == 0 || units[index - 1] < kMoreFollows;
  }

  /// The entry that starts at a unit.
  [[nodiscard]] __device__ Cell read(std::uint32_t index) const {
    std::uint32_t unit = units[index];
    std::uint64_t value = unit % kMoreFollows;
    for (unsigned shift = kUnitBits; unit >= kMoreFollows; shift += kUnitBits) {
      unit = units[++index];
      value |= std::uint64_t{unit % kMoreFollows} << shift;
    }
    const auto code = static_cast<std::uint32_t>(value >> topic_bits);
    const auto magnitude = static_cast<Count>((code / 2) + 1);
    return {static_cast<std::uint32_t>(value) & ((1U << topic_bits) - 1),
            code % 2 == 0 ? magnitude : -magnitude};
  }

  /// The topic of the entry that a unit is part of.
  [[nodiscard]] __device__ std::uint32_t topic_at(std::uint32_t index) const {
    while (!starts_entry(index)) --index;
    return read(index).topic;
  }

  /// Calls visit(Cell) for the entries that start at units first, first + stride, ... before `last`.
  template <typename Visit>
  __device__ void for_each(std::uint32_t first, std::uint32_t last, std::uint32_t stride, Visit visit) const {
    for (std::uint32_t index = first; index < last; index += stride) {
      if (starts_entry(index)) visit(read(index));
    }
  }
};

/// The entry for a count that is not zero.
__device__ inline std::uint64_t encode(Cell cell, unsigned topic_bits) {
  const std::uint32_t code = cell.count > 0 ? 2U * (cell.count - 1) : (2U * -cell.count) - 1;
  return (std::uint64_t{code} << topic_bits) | cell.topic;
}

__device__ inline std::uint32_t units_in(std::uint64_t entry) {
  std::uint32_t units = 1;
  for (; entry >= kMoreFollows; entry >>= kUnitBits) ++units;
  return units;
}

__device__ inline void write_entry(std::uint64_t entry, Unit* units) {
  for (; entry >= kMoreFollows; entry >>= kUnitBits) *units++ = static_cast<Unit>(entry | kMoreFollows);
  *units = static_cast<Unit>(entry);
}

}  // namespace lyre::gpu
