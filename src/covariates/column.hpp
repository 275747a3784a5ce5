#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/string_table.hpp"
#include "covariates/dates.hpp"
#include "lyre/error.hpp"

namespace lyre {

enum class ColumnKind : std::uint8_t { kCategory, kNumber, kDate };

/// A column of metadata, understood.
struct Column {
  ColumnKind kind = ColumnKind::kCategory;
  /// For each document: its level's index, its number, or its days since 1970-01-01. NaN if it has none.
  std::vector<double> values{};
  std::vector<std::string> levels{};   ///< Of a category, sorted.
  DateOrder order = DateOrder::kAuto;  ///< Of dates, if any is written like 03/04/2020.

  /// What one more cell would have among `values`: NaN too for an unknown level. Throws an InputError if it
  /// should be a number or a date, and is not.
  [[nodiscard]] double value_of(std::string_view name, std::string_view cell) const;
};

/// Every date of a column can be read with the day first or with the month first.
class AmbiguousDates : public InputError {
 public:
  using InputError::InputError;
};

/// A column holds numbers or dates if all its values are such, and categories otherwise. Blanks, NA, NaN and
/// NULL are missing. Throws AmbiguousDates, or an InputError that names the first stray value among many
/// numbers or dates.
Column read_column(std::string_view name, const StringTable& cells, DateOrder order = DateOrder::kAuto);

/// Each distinct value is a level, whatever it looks like.
Column read_categories(const StringTable& cells);

}  // namespace lyre
