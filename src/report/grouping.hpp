#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/string_table.hpp"

namespace lyre {

/// A column's values, sorted into few enough groups to chart.
struct Grouping {
  static constexpr std::uint32_t kBlank = UINT32_MAX;

  std::vector<std::string> labels;
  bool ordered = false;                 ///< Numbers or dates, so that a line through them means something.
  std::vector<std::uint32_t> group_of;  ///< For each document.
};

/// Dates go by year, month or day, many numbers by range, and the rarest of many names together. Nothing for
/// a column such as a title, in which few values repeat, or for one with a single value.
std::optional<Grouping> group_values(const StringTable& values);

}  // namespace lyre
