#include "covariates/dates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <span>
#include <vector>

namespace lyre {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyz";
constexpr auto kMonths =
    std::to_array<std::string_view>({"january", "february", "march", "april", "may", "june", "july", "august",
                                     "september", "october", "november", "december"});
constexpr auto kWeekdays = std::to_array<std::string_view>(
    {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"});
constexpr auto kFillers = std::to_array<std::string_view>({"st", "nd", "rd", "th", "of", "at", "the", "t"});

struct Digits {
  int value = 0;
  std::size_t count = 0;
};

struct DateParts {
  std::vector<Digits> numbers;
  int month = 0;  ///< If it is named, or a quarter is.
};

std::size_t skip(std::string_view text, std::size_t at, std::string_view set) {
  return std::min(text.find_first_not_of(set, at), text.size());
}

/// From 1, or 0 if no name starts so.
int number_of_name(std::span<const std::string_view> names, std::string_view word) {
  const auto found =
      std::ranges::find_if(names, [&](std::string_view name) { return name.starts_with(word); });
  return word.size() < 3 || found == names.end() ? 0 : static_cast<int>(found - names.begin()) + 1;
}

/// Removes such as "10:30:15.25 pm est" or "10:30+01:00".
void remove_time(std::string& text) {
  const std::size_t colon = text.find(':');
  if (colon == std::string::npos) return;
  const std::size_t start = text.substr(0, colon).find_last_not_of(kDigits) + 1;
  if (colon == start || colon - start > 2) return;
  std::size_t end = skip(text, colon, "0123456789:.");
  for (std::size_t next = 0; (next = skip(text, end, " .()")) < text.size();) {
    const bool is_offset = text[next] == '+' || text[next] == '-';
    const std::size_t after = is_offset ? skip(text, next + 1, "0123456789:") : skip(text, next, kLetters);
    const bool is_month = number_of_name(kMonths, std::string_view(text).substr(next, after - next)) != 0;
    if (after == next || is_month || (!is_offset && after - next > 4)) break;
    end = after;
  }
  text.replace(start, end - start, 1, ' ');
}

std::optional<DateParts> split_date(std::string_view text) {
  constexpr auto kMarks = std::to_array<std::string_view>(
      {" ", "-", "/", ".", ",", "(", ")", "年", "月", "日", "년", "월", "일", "\u00a0", "\u202f"});
  DateParts parts;
  for (std::size_t at = 0, end = 0; at < text.size(); at = end) {
    if (end = skip(text, at, kDigits); end > at) {
      if (end - at > 8) return std::nullopt;
      parts.numbers.push_back({std::stoi(std::string(text.substr(at, end - at))), end - at});
    } else if (end = skip(text, at, kLetters); end > at) {
      const std::string_view word = text.substr(at, end - at);
      int month = number_of_name(kMonths, word);
      if (word == "q" && skip(text, end, kDigits) == end + 1) month = (3 * (text[end++] - '1')) + 1;
      const bool is_idle = number_of_name(kWeekdays, word) != 0 || std::ranges::count(kFillers, word) != 0;
      if (month == 0 ? !is_idle : parts.month != 0) return std::nullopt;
      if (month != 0) parts.month = month;
    } else {
      const auto* const mark = std::ranges::find_if(
          kMarks, [&](std::string_view one) { return text.substr(at).starts_with(one); });
      if (mark == kMarks.end()) return std::nullopt;
      end = at + mark->size();
    }
  }
  return parts;
}

std::optional<double> days_of(Digits year, int month, int day) {
  if ((year.count != 2 && year.count != 4) || month < 1 || month > 12 || day > 31) return std::nullopt;
  // As in POSIX.
  if (year.count == 2) year.value += year.value < 69 ? 2000 : 1900;
  const std::chrono::year_month_day date = std::chrono::year(year.value) / month / day;
  if (!date.ok()) return std::nullopt;
  return static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count());
}

/// Of any form that leaves no doubt.
std::optional<double> plain_date(const DateParts& parts, std::string_view text) {
  const std::vector<Digits>& numbers = parts.numbers;
  const bool year_first = numbers[0].count == 4;
  if (parts.month != 0) {
    // A spreadsheet writes March 2020 as Mar-20; "Mar 20" is a day of no year.
    const bool is_year = year_first || text.find('-') != std::string_view::npos;
    if (numbers.size() == 1 && is_year) return days_of(numbers[0], parts.month, 1);
    if (numbers.size() != 2) return std::nullopt;
    return days_of(numbers[year_first ? 0 : 1], parts.month, numbers[year_first ? 1 : 0].value);
  }
  if (numbers.size() == 3) return days_of(numbers[0], numbers[1].value, numbers[2].value);
  // 2020.5 and 2020,5 are numbers.
  if (numbers.size() == 2 && text.find_first_of(".,") == std::string_view::npos) {
    const Digits year = numbers[year_first ? 0 : 1];
    return year.count == 4 ? days_of(year, numbers[year_first ? 1 : 0].value, 1) : std::nullopt;
  }
  const int all = numbers[0].value;
  if (numbers.size() != 1 || all < 1800'0000 || all >= 2100'0000) return std::nullopt;
  return days_of({all / 10000, 4}, all / 100 % 100, all % 100);
}

}  // namespace

DateReadings read_date(std::string_view text) {
  constexpr std::size_t kLongest = 80;
  if (text.size() > kLongest) return {};
  std::string lower(text);
  for (char& letter : lower) letter += letter >= 'A' && letter <= 'Z' ? 'a' - 'A' : 0;
  remove_time(lower);
  const std::optional<DateParts> parts = split_date(lower);
  if (!parts || parts->numbers.empty()) return {};
  const std::vector<Digits>& numbers = parts->numbers;
  if (parts->month == 0 && numbers.size() == 3 && numbers[0].count <= 2) {
    return {.day_first = days_of(numbers[2], numbers[1].value, numbers[0].value),
            .month_first = days_of(numbers[2], numbers[0].value, numbers[1].value)};
  }
  const std::optional<double> days = plain_date(*parts, lower);
  return {days, days};
}

std::string date_text(double days) {
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(std::lround(days)))};
  return fmt::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
                     static_cast<unsigned>(date.day()));
}

}  // namespace lyre
