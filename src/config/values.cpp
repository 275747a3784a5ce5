#include "config/values.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <numeric>

namespace lyre::config {
namespace {

struct Unit {
  std::string_view name;
  double size;
};

constexpr std::array kTimeUnits{Unit{"ms", 1e-3}, Unit{"s", 1},    Unit{"m", 60},
                                Unit{"min", 60},  Unit{"h", 3600}, Unit{"d", 86400}};
// A lone letter is binary, as in Slurm.
constexpr std::array kSizeUnits{
    Unit{"", 1},         Unit{"b", 1},      Unit{"kib", 0x1p10}, Unit{"mib", 0x1p20}, Unit{"gib", 0x1p30},
    Unit{"tib", 0x1p40}, Unit{"k", 0x1p10}, Unit{"m", 0x1p20},   Unit{"g", 0x1p30},   Unit{"t", 0x1p40},
    Unit{"kb", 1e3},     Unit{"mb", 1e6},   Unit{"gb", 1e9},     Unit{"tb", 1e12}};

std::string lowered(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

template <typename T>
std::optional<T> number_in(const Value& value) {
  T number{};
  const char* end = value.text.data() + value.text.size();
  const auto [stop, error] = std::from_chars(value.text.data(), end, number);
  if (value.list || error != std::errc() || stop != end) return std::nullopt;
  return number;
}

/// Takes a number and its unit off the front of `text`.
std::optional<double> take_quantity(std::string_view& text, std::span<const Unit> units) {
  double number = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || !std::isfinite(number) || number < 0) return std::nullopt;
  text.remove_prefix(stop - text.data());
  while (text.starts_with(' ')) text.remove_prefix(1);
  const std::string name = lowered(text.substr(0, text.find_first_of("0123456789 ")));
  text.remove_prefix(name.size());
  while (text.starts_with(' ')) text.remove_prefix(1);
  for (const Unit& unit : units) {
    if (unit.name == name) return number * unit.size;
  }
  return std::nullopt;
}

}  // namespace

std::size_t edit_distance(std::string_view a, std::string_view b) {
  const std::string left = lowered(a.substr(0, 200));
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : left) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 0; j < b.size(); ++j) {
      const std::size_t replace = diagonal + (c == b[j] ? 0 : 1);
      diagonal = std::exchange(row[j + 1], std::min({replace, row[j] + 1, row[j + 1] + 1}));
    }
  }
  return row.back();
}

std::string_view nearest_spelling(std::string_view word, std::span<const std::string_view> candidates) {
  return std::ranges::min(candidates, {}, [&](std::string_view name) { return edit_distance(word, name); });
}

std::uint64_t Whole::read(const Value& value) const {
  std::optional<std::uint64_t> number = number_in<std::uint64_t>(value);
  if (const auto real = number_in<double>(value); !number && real) {
    if (*real >= 0 && *real < 0x1p53 && *real == std::floor(*real))
      number = static_cast<std::uint64_t>(*real);
  }
  if (!number || *number < min || *number > max) {
    throw Expected(fmt::format("a whole number from {} to {}", min, max));
  }
  return *number;
}

double Real::read(const Value& value) const {
  const std::optional<double> number = number_in<double>(value);
  if (!number || std::isnan(*number) || *number < min || *number > max) {
    throw Expected(fmt::format("a number from {} to {}", min, max));
  }
  return *number;
}

Value Real::write(double number) {
  std::string text = fmt::format("{}", number);
  // YAML 1.1 readers, such as PyYAML, take 1e-05 for a string.
  const std::size_t exponent = text.find('e');
  if (exponent != std::string::npos && text.find('.') == std::string::npos) text.insert(exponent, ".0");
  return {text};
}

bool Flag::read(const Value& value) {
  const std::string word = lowered(value.text);
  if (word == "true" || word == "yes") return true;
  if (word == "false" || word == "no") return false;
  throw Expected("true or false");
}

std::string Name::read(const Value& value) {
  if (value.list || value.text.empty()) throw Expected("one name");
  return value.is("auto") ? std::string() : value.text;
}

std::vector<std::string> Names::read(const Value& value) const {
  if (value.list) return *value.list;
  if (value.is(when_empty)) return {};
  std::vector<std::string> names;
  for (std::size_t start = 0; start < value.text.size();) {
    const std::size_t comma = std::min(value.text.find(',', start), value.text.size());
    std::string name = value.text.substr(start, comma - start);
    name.erase(0, name.find_first_not_of(' '));
    if (!name.empty()) names.push_back(name.substr(0, name.find_last_not_of(' ') + 1));
    start = comma + 1;
  }
  return names;
}

Value Names::write(const std::vector<std::string>& names) const {
  return names.empty() ? Value{std::string(when_empty)} : Value{.list = names};
}

char Delimiter::read(const Value& value) {
  if (value.is("tab") || value.is("\\t") || value.is("\t")) return '\t';
  if (value.text.size() != 1 || value.is("\"") ||
      std::ispunct(static_cast<unsigned char>(value.text[0])) == 0) {
    throw Expected("tab or one mark of punctuation, such as ;");
  }
  return value.text[0];
}

std::vector<std::string> Paths::read(const Value& value) const {
  std::vector<std::string> paths = Names{"none"}.read(value);
  for (std::string& path : paths) path = each.read({.text = path, .folder = value.folder}).string();
  return paths;
}

std::filesystem::path Path::read(const Value& value) const {
  if (value.list) throw Expected("one path");
  if (value.text.empty() || std::ranges::count(keywords, value.text) != 0) return value.text;
  std::filesystem::path path = value.text;
  // Shells leave a tilde alone after "corpus.path=".
  if (const char* home = std::getenv("HOME"); home != nullptr && value.text.starts_with("~/")) {
    path = std::filesystem::path(home) / value.text.substr(2);
  }
  path = (value.folder / path).lexically_normal();
  return path.has_filename() ? path : path.parent_path();
}

std::uint64_t ByteSize::read(const Value& value) {
  std::string_view text = value.text;
  const std::optional<double> bytes = take_quantity(text, kSizeUnits);
  if (!bytes || !text.empty() || *bytes < 1 || *bytes > 0x1p53)
    throw Expected("a size such as 512MiB or 8GB");
  return static_cast<std::uint64_t>(*bytes);
}

Value ByteSize::write(std::uint64_t bytes) {
  constexpr std::array kNames{"B", "KiB", "MiB", "GiB", "TiB"};
  std::size_t unit = 0;
  for (; unit + 1 < kNames.size() && bytes % 1024 == 0; ++unit) bytes /= 1024;
  return {fmt::format("{}{}", bytes, kNames[unit])};
}

Interval Period::read(const Value& value) {
  if (const auto iterations = number_in<std::uint64_t>(value); iterations && *iterations > 0) {
    return {.iterations = *iterations};
  }
  double seconds = 0;
  for (std::string_view text = value.text; !text.empty() && !std::isnan(seconds);) {
    seconds += take_quantity(text, kTimeUnits).value_or(std::nan(""));
  }
  if (!std::isfinite(seconds) || seconds <= 0) {
    throw Expected("a time such as 30s, 10m or 1h30m, or a number of iterations from 1");
  }
  return {.seconds = seconds};
}

double Duration::read(const Value& value) {
  try {
    if (const double seconds = Period::read(value).seconds; seconds > 0) return seconds;
  } catch (const Expected&) {  // NOLINT(bugprone-empty-catch): said below, without the iterations.
  }
  throw Expected("a time such as 30s, 10m or 1h30m");
}

Value Period::write(const Interval& interval) {
  if (interval.iterations != 0) return {std::to_string(interval.iterations)};
  if (std::fmod(interval.seconds, 60) == 0) return {fmt::format("{}m", interval.seconds / 60)};
  return {fmt::format("{}s", interval.seconds)};
}

std::size_t OneOf::index(const Value& value) const {
  const auto found = std::ranges::find(names, lowered(value.text));
  if (value.list || found == names.end()) {
    throw Expected(fmt::format("{}{}", names.size() > 1 ? "one of " : "", fmt::join(names, ", ")),
                   std::string(nearest_spelling(value.text, names)));
  }
  return found - names.begin();
}

}  // namespace lyre::config
