#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "covariates/column.hpp"

namespace lyre {

/// A column's values, sorted into few enough groups to chart.
struct Grouping {
  static constexpr std::uint32_t kBlank = UINT32_MAX;

  std::vector<std::string> labels;
  std::vector<std::uint32_t> group_of;  ///< For each document.
  std::size_t values = 0;               ///< That are distinct.
};

/// Dates go by day, month, quarter or year, and many numbers by range. Of many names, only the `most_names`
/// commonest get a group. There is none for a column such as a title, in which few values repeat.
Grouping group_values(const Column& column, std::size_t most_names);

}  // namespace lyre
