#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

/// Taking lines and fields apart.
namespace lyre::corpus {

/// Bad input at a place in the text being parsed, from which the caller works out the file and line.
class ParseError : public std::runtime_error {
 public:
  ParseError(std::string_view where, const std::string& cause)
      : std::runtime_error(cause),
        where_(where.data()) {}  // NOLINT(bugprone-suspicious-stringview-data-usage)
  [[nodiscard]] const char* where() const { return where_; }

 private:
  const char* where_;
};

constexpr bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

constexpr std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

/// Takes what comes before `separator`, or everything, off the front of `text`.
constexpr std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), taken.size() + 1));
  return taken;
}

constexpr std::string_view take_line(std::string_view& text) { return take_until(text, '\n'); }

/// Takes the next run of non-blanks off the front of `text`. It is empty when there is none.
constexpr std::string_view take_field(std::string_view& text) {
  std::size_t start = 0;
  while (start < text.size() && is_blank(text[start])) ++start;
  std::size_t end = start;
  while (end < text.size() && !is_blank(text[end])) ++end;
  const std::string_view field = text.substr(start, end - start);
  text.remove_prefix(end);
  return field;
}

/// Digits only. A number past 64 bits gives the largest value, which every limit refuses.
constexpr std::optional<std::uint64_t> whole_number(std::string_view field) {
  if (field.empty()) return std::nullopt;
  std::uint64_t number = 0;
  for (const char c : field) {
    if (!is_digit(c)) return std::nullopt;
    number = number > UINT64_MAX / 20 ? UINT64_MAX : (number * 10) + (c - '0');
  }
  return number;
}

std::optional<double> real_number(std::string_view field);

/// A count, which may be written as 2, 2.0 or 1e+06.
std::uint64_t parse_count(std::string_view field, bool round);

std::uint64_t count_lines(std::string_view text);
std::string ascii_lowercase(std::string_view text);
std::string replaced(std::string_view text, std::string_view from, std::string_view to);
void sort_distinct(std::vector<std::string>& strings);

/// A piece of the input for a message: in quotes, short, and with no control characters.
std::string shown(std::string_view text);
/// Such as "1,234 tokens" or "1 token".
std::string counted(std::uint64_t number, std::string_view noun);

}  // namespace lyre::corpus
