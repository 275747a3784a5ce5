#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "cpu/tokens.hpp"

namespace lyre::cpu {

template <typename Value>
using ByLane = std::array<Value, kLanes>;

/// Some of a thread's lanes. It is its own iterator, and gives them in order.
struct LaneSet {
  /// Without a branch, for conditions that are hard to predict.
  void add_if(bool condition, std::size_t lane) { bits |= static_cast<std::uint32_t>(condition) << lane; }
  [[nodiscard]] bool has(std::size_t lane) const { return ((bits >> lane) & 1U) != 0; }
  LaneSet operator&(LaneSet other) const { return {bits & other.bits}; }
  [[nodiscard]] bool empty() const { return bits == 0; }

  [[nodiscard]] LaneSet begin() const { return *this; }
  [[nodiscard]] static LaneSet end() { return {}; }
  [[nodiscard]] std::size_t operator*() const { return static_cast<std::uint32_t>(std::countr_zero(bits)); }
  void operator++() { bits &= bits - 1; }
  bool operator==(const LaneSet&) const = default;

  std::uint32_t bits = 0;
};

}  // namespace lyre::cpu
