#include "corpus/io/scan.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "core/types.hpp"

namespace lyre::corpus {

std::optional<double> real_number(std::string_view field) {
  if (field.starts_with('+')) field.remove_prefix(1);
  double number = 0;
  const char* start = field.data();
  const char* end = start + field.size();
  const auto [stop, error] = std::from_chars(start, end, number);
  if (error != std::errc() || stop != end || !std::isfinite(number)) return std::nullopt;
  return number;
}

std::uint64_t parse_count(std::string_view field, bool round) {
  const std::optional<std::uint64_t> whole = whole_number(field);
  const std::optional<double> count = whole ? static_cast<double>(*whole) : real_number(field);
  if (!count) throw ParseError(field, fmt::format("expected a count, but found {}", shown(field)));
  if (*count < 0) throw ParseError(field, fmt::format("the count {} is negative", shown(field)));
  if (*count > static_cast<double>(kMaxCount)) {
    throw ParseError(field, fmt::format("the count {} is past the limit of {}", shown(field), kMaxCount));
  }
  if (whole) return *whole;
  if (!round && *count != std::floor(*count)) {
    throw ParseError(field,
                     fmt::format("the count {} is fractional, and a topic model needs whole counts, not "
                                 "weights; to round them set corpus.round_counts=true",
                                 shown(field)));
  }
  return static_cast<std::uint64_t>(std::llround(*count));
}

std::uint64_t count_lines(std::string_view text) {
  std::uint64_t lines = 0;
  for (std::size_t start = 0; start < text.size(); start += 240) {
    std::uint8_t few = 0;  // Byte-wide sums vectorise several times better.
    for (const char c : text.substr(start, 240)) few += c == '\n' ? 1 : 0;
    lines += few;
  }
  return lines;
}

std::string ascii_lowercase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

void sort_distinct(std::vector<std::string>& strings) {
  std::ranges::sort(strings);
  strings.erase(std::unique(strings.begin(), strings.end()), strings.end());
}

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (std::size_t at = 0; (at = text.find(from)) != std::string_view::npos;
       text.remove_prefix(at + from.size())) {
    result.append(text.substr(0, at)).append(to);
  }
  result.append(text);
  return result;
}

std::string shown(std::string_view text) {
  std::size_t length = std::min<std::size_t>(text.size(), 60);
  while (length > 0 && length < text.size() && (text[length] & 0xc0) == 0x80) --length;
  std::string piece(text.substr(0, length));
  std::ranges::replace_if(piece, [](unsigned char c) { return c < ' ' || c == 0x7f; }, ' ');
  return fmt::format("'{}{}'", piece, length < text.size() ? "..." : "");
}

std::string counted(std::uint64_t number, std::string_view noun) {
  std::string digits = std::to_string(number);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  if (number == 1) return fmt::format("1 {}", noun);
  if (noun.ends_with('y')) return fmt::format("{} {}ies", digits, noun.substr(0, noun.size() - 1));
  return fmt::format("{} {}s", digits, noun);
}

}  // namespace lyre::corpus
