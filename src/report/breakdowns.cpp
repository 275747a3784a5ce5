#include "report/breakdowns.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <map>

namespace lyre {
namespace {

constexpr std::size_t kFewestValuesOfTrend = 8;
constexpr std::size_t kMostLevelsContrasted = 24;
/// Names times topics: the page has three numbers for each.
constexpr std::size_t kCellsOfNames = 50'000;

DateOrder date_order_called(const std::string& name) {
  if (name == "dmy") return DateOrder::kDayFirst;
  if (name == "mdy") return DateOrder::kMonthFirst;
  if (name != "auto") throw InputError(fmt::format("--dates must be auto, dmy or mdy, not '{}'", name));
  return DateOrder::kAuto;
}

/// A stated order would make dates of any column, so it is only for those that need one.
DateOrder order_for(const MetadataColumn& cells, DateOrder stated) {
  try {
    if (stated != DateOrder::kAuto) static_cast<void>(read_column(cells.name, cells.values));
    return DateOrder::kAuto;
  } catch (const AmbiguousDates&) {
    return stated;
  }
}

}  // namespace

Breakdowns::Breakdowns(std::span<const MetadataColumn> columns, std::size_t topics,
                       const ReportOptions& options)
    : columns_(columns), options_(&options), dates_(date_order_called(options.dates)) {
  constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();
  if (!options.cluster.empty() && std::ranges::count(columns, options.cluster, &MetadataColumn::name) == 0)
    throw InputError(
        fmt::format("--cluster: the run has no column '{}' in corpus.metadata_columns", options.cluster));
  for (const MetadataColumn& cells : columns.subspan(columns.empty() ? 0 : 1)) {
    Column column;
    Term term{.column = cells.name};
    try {
      term.order = order_for(cells, dates_);
      column = read_column(cells.name, cells.values, term.order);
    } catch (const AmbiguousDates&) {
      add_caveat(
          fmt::format("'{}' is not charted, since its dates may have the day or the month first; say "
                      "which with --dates dmy or --dates mdy",
                      cells.name));
    } catch (const InputError& error) {
      add_caveat(fmt::format("'{}' is not charted: {}", cells.name, error.what()));
    }
    Grouping grouping = group_values(column, std::clamp<std::size_t>(kCellsOfNames / topics, 40, 400));
    if (grouping.labels.empty()) continue;
    Breakdown& breakdown = breakdowns.emplace_back(
        Breakdown{.name = cells.name, .kind = column.kind, .values = grouping.values});
    for (const std::string& label : grouping.labels) {
      breakdown.groups.push_back(
          {.label = label, .shares = std::vector(topics, Estimate{.low = kUnknown, .high = kUnknown})});
    }
    grouped_.push_back({.term = term, .values = std::move(column.values), .grouping = std::move(grouping)});
  }
}

void Breakdowns::add(const FittedDocument& document, double total) {
  const double scale = 1 / total;
  for (std::size_t column = 0; column < grouped_.size(); ++column) {
    const std::uint32_t place = grouped_[column].grouping.group_of[document.number];
    if (place == Grouping::kBlank) continue;
    Curve::Point& group = breakdowns[column].groups[place];
    const double step = 1 / static_cast<double>(++group.documents);
    group.position += step * (grouped_[column].values[document.number] - group.position);
    for (std::size_t topic = 0; topic < group.shares.size(); ++topic) {
      double& mean = group.shares[topic].value;
      mean += step * (((document.tokens[topic] + document.priors->alpha[topic]) * scale) - mean);
    }
  }
}

void Breakdowns::regress(const DocumentShares& shares, int threads) {
  for (const std::string& warning : shares.warnings) add_caveat(warning);
  if (!options_->by.empty()) regress_as_asked(shares, threads);
  for (std::size_t column = 0; column < grouped_.size(); ++column) {
    try {
      regress_column(grouped_[column], breakdowns[column], shares, threads);
    } catch (const InputError& error) {
      add_caveat(fmt::format("'{}' could not be regressed on: {}", breakdowns[column].name, error.what()));
    }
  }
}

void Breakdowns::regress_column(const Grouped& column, Breakdown& breakdown, const DocumentShares& shares,
                                int threads) {
  if (breakdown.name == options_->cluster) return;  // Each of its groups is one observation.
  std::vector<MetadataColumn> labelled{columns_.front(), {.name = breakdown.name}};
  for (const std::uint32_t group : column.grouping.group_of)
    labelled[1].values.push_back(group == Grouping::kBlank ? "" : column.grouping.labels[group]);
  if (!options_->cluster.empty())
    labelled.push_back(*std::ranges::find(columns_, options_->cluster, &MetadataColumn::name));
  const auto fit = [&](std::span<const MetadataColumn> columns, const Term& term) {
    return estimate_effects(shares, columns,
                            {.by = {term}, .cluster = options_->cluster, .threads = threads});
  };

  const Effects by_group = fit(labelled, {.column = breakdown.name, .factor = true});
  for (const Curve::Point& point : by_group.curves.front().points)
    std::ranges::find(breakdown.groups, point.label, &Curve::Point::label)->shares = point.shares;
  if (breakdown.kind == ColumnKind::kCategory) {
    if (breakdown.values <= kMostLevelsContrasted) add_contrasts(by_group, "");
    return;
  }
  add_contrasts(fit(columns_, column.term), "");
  if (breakdown.values < kFewestValuesOfTrend) return;
  breakdown.trend = fit(columns_, {.column = breakdown.name, .smooth = true, .order = column.term.order})
                        .curves.front()
                        .points;
}

void Breakdowns::regress_as_asked(const DocumentShares& shares, int threads) {
  std::vector<std::string> names;
  for (const MetadataColumn& column : columns_) names.push_back(column.name);
  std::vector<Term> terms = read_terms(options_->by, names);
  for (Term& term : terms) {
    if (term.order != DateOrder::kAuto || term.factor) continue;
    term.order = order_for(*std::ranges::find(columns_, term.column, &MetadataColumn::name), dates_);
  }
  const Effects effects =
      estimate_effects(shares, columns_, {.by = terms, .cluster = options_->cluster, .threads = threads});
  for (const std::string& warning : effects.warnings) add_caveat(warning);
  const std::string given = fmt::format("{}", fmt::join(options_->by, ","));
  add_contrasts(effects, given);
  for (const Curve& curve : effects.curves) {
    Breakdown& breakdown = breakdowns.emplace_back(
        Breakdown{.name = curve.column, .kind = curve.kind, .given = given, .values = curve.points.size()});
    (curve.kind == ColumnKind::kCategory ? breakdown.groups : breakdown.trend) = curve.points;
  }
}

/// A spline's coefficients mean nothing one by one, so they are left to its curve.
void Breakdowns::add_contrasts(const Effects& effects, const std::string& given) {
  std::map<std::string, std::vector<Coefficient>> terms;
  for (const Coefficient& coefficient : effects.coefficients) terms[coefficient.term].push_back(coefficient);
  const auto add_term = [&](const std::string& term, const std::string& meaning) {
    if (!terms.contains(term)) return;
    contrasts.push_back({.term = term,
                         .meaning = meaning,
                         .given = given,
                         .documents = effects.documents,
                         .topics = terms[term]});
  };
  for (const Curve& curve : effects.curves) {
    if (curve.kind != ColumnKind::kCategory) {
      add_term(curve.column,
               fmt::format(curve.kind == ColumnKind::kDate ? fmt::runtime("{}, for each year")
                                                           : fmt::runtime("{}, for each step of 1"),
                           curve.column));
      continue;
    }
    const Curve::Point& baseline = curve.points.front();
    for (const Curve::Point& level : curve.points) {
      add_term(curve.column + '=' + level.label,
               fmt::format("{}: {} (n = {}) against {} (n = {})", curve.column, level.label, level.documents,
                           baseline.label, baseline.documents));
    }
  }
}

void Breakdowns::add_caveat(const std::string& caveat) {
  if (std::ranges::count(caveats, caveat) == 0) caveats.push_back(caveat);
}

}  // namespace lyre
