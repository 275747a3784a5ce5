#include "report/grouping.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <functional>
#include <map>
#include <set>
#include <unordered_map>

#include "store/plain_text.hpp"

namespace lyre {
namespace {

constexpr std::size_t kMostOrderedGroups = 250;
constexpr std::size_t kMostNamedGroups = 40;

/// Each distinct value that is not blank, and its documents.
using ValueCounts = std::unordered_map<std::string_view, std::uint64_t>;

/// Groups are listed by rank, and then by label.
struct GroupKey {
  double rank = 0;
  std::string label;
  bool operator<(const GroupKey& other) const {
    return std::tie(rank, label) < std::tie(other.rank, other.label);
  }
};
using GroupRule = std::function<GroupKey(std::string_view)>;

std::string_view without_margins(std::string_view value) {
  value.remove_prefix(std::min(value.find_first_not_of(' '), value.size()));
  return value.substr(0, value.find_last_not_of(' ') + 1);
}

/// With the ways in which R, pandas and databases write a missing value.
bool is_missing(std::string_view value) {
  return value.empty() || value == "NA" || value == "NaN" || value == "nan" || value == "NULL" ||
         value == "null";
}

std::optional<double> as_number(std::string_view value) {
  double number = 0;
  const auto [end, failure] = std::from_chars(value.begin(), value.end(), number);
  constexpr double kLargest = 1e100;
  return end == value.end() && failure == std::errc() && std::abs(number) < kLargest ? std::optional(number)
                                                                                     : std::nullopt;
}

/// YYYY-MM, which a day and a time may follow.
bool starts_with_date(std::string_view value) {
  const auto digits = [&](std::size_t first, std::size_t count) {
    return value.substr(first, count).find_first_not_of("0123456789") == std::string_view::npos;
  };
  return value.size() >= 7 && digits(0, 4) && (value[4] == '-' || value[4] == '/') && digits(5, 2) &&
         (value.size() == 7 || value[7] == value[4]);
}

GroupRule date_rule(const ValueCounts& counts) {
  constexpr std::size_t kEnoughGroups = 5;
  std::size_t length = 0;
  for (const std::size_t unit : {4, 7, 10}) {
    std::set<std::string_view> groups;
    for (const auto& [value, documents] : counts) groups.insert(value.substr(0, unit));
    length = unit;
    if (groups.size() >= kEnoughGroups) break;
  }
  return [length](std::string_view value) { return GroupKey{.label = std::string(value.substr(0, length))}; };
}

GroupRule number_rule(const ValueCounts& counts) {
  std::vector<double> numbers;
  for (const auto& [value, documents] : counts) numbers.push_back(*as_number(value));
  const auto [least, most] = std::ranges::minmax(numbers);
  const bool whole = std::ranges::all_of(numbers, [](double number) { return number == std::floor(number); });
  if (numbers.size() <= (whole ? kMostOrderedGroups : kMostNamedGroups) || least == most) {
    return [](std::string_view value) {
      return GroupKey{*as_number(value), fmt::format("{}", *as_number(value))};
    };
  }
  constexpr double kMostRanges = 24;
  double width = std::pow(10, std::floor(std::log10((most - least) / kMostRanges)));
  for (const double factor : {2.0, 2.5, 2.0}) width *= (most - least) / width > kMostRanges ? factor : 1;
  return [width](std::string_view value) {
    // 0.3 / 0.1 is a little under 3.
    const double start = std::floor((*as_number(value) / width) + 1e-9) * width;
    return GroupKey{start, fmt::format("{:.12g} to {:.12g}", start, start + width)};
  };
}

GroupRule name_rule(const ValueCounts& counts) {
  std::vector<std::pair<std::uint64_t, std::string_view>> commonest;
  for (const auto& [value, documents] : counts) commonest.emplace_back(documents, value);
  std::ranges::sort(commonest, std::greater());
  commonest.resize(std::min(commonest.size(), kMostNamedGroups));
  std::set<std::string_view> named;
  for (const auto& [documents, value] : commonest) named.insert(value);
  return [named](std::string_view value) {
    return named.contains(value) ? GroupKey{0, std::string(value)} : GroupKey{1, "(all others)"};
  };
}

}  // namespace

std::optional<Grouping> group_values(const StringTable& values) {
  ValueCounts counts;
  for (std::size_t document = 0; document < values.size(); ++document) {
    if (const std::string_view value = without_margins(values[document]); !is_missing(value)) ++counts[value];
  }
  if (counts.size() < 2) return std::nullopt;
  const bool dates =
      std::ranges::all_of(counts, [](const auto& entry) { return starts_with_date(entry.first); });
  const bool numbers =
      std::ranges::all_of(counts, [](const auto& entry) { return as_number(entry.first).has_value(); });
  if (!dates && !numbers && 2 * counts.size() > values.size()) return std::nullopt;
  const GroupRule rule = (dates ? date_rule : numbers ? number_rule : name_rule)(counts);

  std::map<GroupKey, std::vector<std::string_view>> members;
  for (const auto& [value, documents] : counts) members[rule(value)].push_back(value);
  Grouping grouping{.labels = {}, .ordered = dates || numbers, .group_of = {}};
  std::unordered_map<std::string_view, std::uint32_t> groups;
  for (const auto& [key, spellings] : members) {
    for (const std::string_view value : spellings)
      groups[value] = static_cast<std::uint32_t>(grouping.labels.size());
    grouping.labels.push_back(key.label);
  }
  for (std::size_t document = 0; document < values.size(); ++document) {
    const auto found = groups.find(without_margins(values[document]));
    grouping.group_of.push_back(found == groups.end() ? Grouping::kBlank : found->second);
  }
  return grouping;
}

}  // namespace lyre
