#include "covariates/column.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <functional>
#include <map>

namespace lyre {
namespace {

std::string_view trimmed(std::string_view cell) {
  cell.remove_prefix(std::min(cell.find_first_not_of(' '), cell.size()));
  return cell.substr(0, cell.find_last_not_of(' ') + 1);
}

/// With the ways in which R, pandas, spreadsheets and databases write it.
bool is_missing_value(std::string_view cell) {
  constexpr auto kSpellings = std::to_array<std::string_view>(
      {"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "NULL", "null"});
  return std::ranges::count(kSpellings, cell) != 0;
}

std::optional<double> number_in(std::string_view cell) {
  constexpr double kLargest = 1e100;
  if (cell.starts_with('+')) cell.remove_prefix(1);
  double number = 0;
  const auto [end, failure] = std::from_chars(cell.begin(), cell.end(), number);
  const bool is_whole_cell = end == cell.end() && failure == std::errc();
  return is_whole_cell && std::abs(number) < kLargest ? std::optional(number) : std::nullopt;
}

/// Such as 1,5 or $1,200 or 15%, which would be many categories if nobody said so.
bool is_dressed_number(std::string_view cell) {
  if (cell.starts_with('-')) cell.remove_prefix(1);
  if (cell.ends_with('-')) cell.remove_suffix(1);
  return cell.find_first_of("0123456789") != std::string_view::npos &&
         cell.find_first_not_of("0123456789.,' ()%$€£¥−\u00a0\u202f") == std::string_view::npos &&
         (std::ranges::count(cell, '.') <= 1 || cell.find(',') != std::string_view::npos);
}

/// Each distinct cell that is not missing, and its value.
using CellValues = std::map<std::string_view, double>;

CellValues distinct_cells(const StringTable& cells) {
  CellValues distinct;
  for (std::size_t row = 0; row < cells.size(); ++row) {
    if (const std::string_view cell = trimmed(cells[row]); !is_missing_value(cell)) distinct[cell];
  }
  return distinct;
}

std::vector<double> look_up(const StringTable& cells, const CellValues& distinct) {
  std::vector<double> values(cells.size(), NAN);
  for (std::size_t row = 0; row < cells.size(); ++row) {
    if (const auto found = distinct.find(trimmed(cells[row])); found != distinct.end())
      values[row] = found->second;
  }
  return values;
}

std::string_view shown_cell(std::string_view cell) { return cell.substr(0, 60); }

DateOrder order_of_dates(std::string_view name, const CellValues& distinct) {
  std::string_view day_first;
  std::string_view month_first;
  std::string_view either;
  for (const auto& [cell, value] : distinct) {
    const DateReadings date = read_date(cell);
    if (date.day_first == date.month_first) continue;
    (!date.month_first ? day_first : !date.day_first ? month_first : either) = cell;
  }
  if (!day_first.empty() && !month_first.empty()) {
    throw InputError(fmt::format("in the column '{}', '{}' has its day first and '{}' its month", name,
                                 day_first, month_first));
  }
  if (!day_first.empty()) return DateOrder::kDayFirst;
  if (!month_first.empty()) return DateOrder::kMonthFirst;
  if (either.empty()) return DateOrder::kAuto;
  const DateReadings date = read_date(either);
  throw AmbiguousDates(
      fmt::format("in the column '{0}', is '{1}' {2} or {3}? Write dmy({0}) for the first, or mdy({0})", name,
                  either, date_text(*date.day_first), date_text(*date.month_first)));
}

}  // namespace

double Column::value_of(std::string_view name, std::string_view cell) const {
  cell = trimmed(cell);
  if (is_missing_value(cell)) return NAN;
  if (kind == ColumnKind::kCategory) {
    const auto level = std::ranges::find(levels, cell);
    return level == levels.end() ? NAN : static_cast<double>(level - levels.begin());
  }
  std::optional<double> value = number_in(cell);
  if (kind == ColumnKind::kDate) {
    const DateReadings date = read_date(cell);
    value = order == DateOrder::kMonthFirst ? date.month_first : date.day_first;
    if (order == DateOrder::kAuto && date.day_first && date.month_first && value != date.month_first) {
      throw AmbiguousDates(fmt::format("in the column '{}', is '{}' {} or {}? Write it so", name, cell,
                                       date_text(*value), date_text(*date.month_first)));
    }
    if (order == DateOrder::kAuto && !value) value = date.month_first;
  }
  if (value) return *value;
  const char* const of_dates = order == DateOrder::kAuto       ? "dates"
                               : order == DateOrder::kDayFirst ? "dates with the day first"
                                                               : "dates with the month first";
  throw InputError(fmt::format(
      "the column '{0}' holds {1}, and also '{2}'; correct or blank that, or write factor({0}) for "
      "categories",
      name, kind == ColumnKind::kDate ? of_dates : "numbers, to be written as -1234.5", shown_cell(cell)));
}

Column read_column(std::string_view name, const StringTable& cells, DateOrder order) {
  CellValues distinct = distinct_cells(cells);
  std::size_t numbers = 0;
  std::size_t dates = 0;
  for (const auto& [cell, value] : distinct) {
    const DateReadings date = read_date(cell);
    const bool is_date = date.day_first || date.month_first;
    numbers += number_in(cell) || (!is_date && is_dressed_number(cell)) ? 1 : 0;
    dates += is_date ? 1 : 0;
  }
  // Scales such as 1, 2, 3, 4, "5+" are categories, and one "unknown" among many numbers is a slip.
  if (order == DateOrder::kAuto &&
      10 * std::max(numbers, dates) < 9 * std::max<std::size_t>(distinct.size(), 1))
    return read_categories(cells);
  Column column{.kind = ColumnKind::kNumber};
  if (dates >= numbers || order != DateOrder::kAuto) {
    column.kind = ColumnKind::kDate;
    column.order = order == DateOrder::kAuto ? order_of_dates(name, distinct) : order;
  }
  for (auto& [cell, value] : distinct) value = column.value_of(name, cell);
  column.values = look_up(cells, distinct);
  return column;
}

Column read_categories(const StringTable& cells) {
  CellValues distinct = distinct_cells(cells);
  Column column;
  for (const auto& [cell, value] : distinct) column.levels.emplace_back(cell);
  if (std::ranges::all_of(column.levels,
                          [](const std::string& level) { return number_in(level).has_value(); }))
    std::ranges::stable_sort(column.levels, {}, [](const std::string& level) { return *number_in(level); });
  for (std::size_t level = 0; level < column.levels.size(); ++level)
    distinct.at(column.levels[level]) = static_cast<double>(level);
  column.values = look_up(cells, distinct);
  return column;
}

}  // namespace lyre
