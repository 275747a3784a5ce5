#include "report/grouping.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <set>

namespace lyre {
namespace {

/// Each distinct value, and its documents.
using ValueCounts = std::map<double, std::uint64_t>;
/// A value's label, or nothing to leave it out. Those with one label are neighbours.
using GroupRule = std::function<std::string(double)>;

GroupRule range_rule(double least, double greatest, std::size_t most, bool is_whole) {
  const double span = greatest - least;
  const auto ranges = static_cast<double>(std::min<std::size_t>(most, 24));
  double width = std::pow(10, std::floor(std::log10(span / ranges)));
  for (const double factor : {2.0, 2.5, 2.0}) width *= span / width > ranges ? factor : 1;
  return [=](double value) {
    // 0.3 / 0.1 is a little under 3.
    const double start = std::floor((value / width) + 1e-9) * width;
    return fmt::format("{:.12g} to {:.12g}", start, start + width - (is_whole && width > 1 ? 1 : 0));
  };
}

GroupRule number_rule(const ValueCounts& counts, std::size_t most) {
  if (counts.size() <= most) return [](double value) { return fmt::format("{}", value); };
  const bool is_whole =
      std::ranges::all_of(counts, [](const auto& entry) { return entry.first == std::floor(entry.first); });
  return range_rule(counts.begin()->first, counts.rbegin()->first, most, is_whole);
}

GroupRule date_rule(const ValueCounts& counts, std::size_t most) {
  const auto year = [](double days) { return std::stod(date_text(days).substr(0, 4)); };
  const auto month = [](double days) { return date_text(days).substr(0, 7); };
  const std::vector<GroupRule> units{date_text, month,
                                     [=](double days) {
                                       return fmt::format("{} Q{}", year(days),
                                                          (std::stoi(month(days).substr(5)) + 2) / 3);
                                     },
                                     [=](double days) { return fmt::format("{}", year(days)); }};
  // Of the units that give the same groups, the longest names them best.
  GroupRule chosen;
  std::size_t groups = 0;
  for (const GroupRule& unit : units) {
    std::set<std::string> labels;
    for (const auto& [days, documents] : counts) labels.insert(unit(days));
    if (labels.size() > most || labels.size() < groups) continue;
    chosen = unit;
    groups = labels.size();
  }
  if (chosen) return chosen;
  const GroupRule range = range_rule(year(counts.begin()->first), year(counts.rbegin()->first), most, true);
  return [=](double days) { return range(year(days)); };
}

GroupRule name_rule(const ValueCounts& counts, const std::vector<std::string>& levels, std::size_t most) {
  std::vector<std::pair<double, std::uint64_t>> commonest(counts.begin(), counts.end());
  std::ranges::stable_sort(commonest, std::greater(), [](const auto& entry) { return entry.second; });
  commonest.resize(std::min(commonest.size(), most));
  return [&levels, named = ValueCounts(commonest.begin(), commonest.end())](double level) {
    return named.contains(level) ? levels[static_cast<std::size_t>(level)] : std::string();
  };
}

}  // namespace

Grouping group_values(const Column& column, std::size_t most_names) {
  ValueCounts counts;
  for (const double value : column.values) {
    if (!std::isnan(value)) ++counts[value];
  }
  const std::size_t documents = column.values.size();
  const bool has_names = column.kind == ColumnKind::kCategory;
  if (counts.size() < 2 || (has_names && 2 * counts.size() > documents)) return {};
  const std::size_t most = std::clamp<std::size_t>(documents / 10, 8, 48);
  const GroupRule rule = has_names                          ? name_rule(counts, column.levels, most_names)
                         : column.kind == ColumnKind::kDate ? date_rule(counts, most)
                                                            : number_rule(counts, most);
  Grouping grouping{.labels = {}, .group_of = {}, .values = counts.size()};
  std::map<double, std::uint32_t> groups;
  for (const auto& [value, count] : counts) {
    const std::string label = rule(value);
    if (label.empty()) continue;
    if (grouping.labels.empty() || grouping.labels.back() != label) grouping.labels.push_back(label);
    groups[value] = static_cast<std::uint32_t>(grouping.labels.size() - 1);
  }
  for (const double value : column.values) {
    const auto found = std::isnan(value) ? groups.end() : groups.find(value);
    grouping.group_of.push_back(found == groups.end() ? Grouping::kBlank : found->second);
  }
  return grouping;
}

}  // namespace lyre
