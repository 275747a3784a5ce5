#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace lyre {

/// How to read a date such as 03/04/2020. `auto` lets the column's other dates decide.
enum class DateOrder : std::uint8_t { kAuto, kDayFirst, kMonthFirst };

/// What a text may mean, in days since 1970-01-01. The two are equal unless it is written like 03/04/2020.
struct DateReadings {
  std::optional<double> day_first;
  std::optional<double> month_first;
};

/// Reads 2020-03-04, 2020/3, 4.3.20, 4 March 2020, "Wed, Mar 4th, 2020", Mar-2020, 2020Q1 and the like. A
/// time and a zone may stand beside the date, and are ignored. A month or a quarter is its first day.
DateReadings read_date(std::string_view text);

/// As 2020-03-04.
std::string date_text(double days);

}  // namespace lyre
