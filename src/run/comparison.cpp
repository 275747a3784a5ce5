#include "run/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <tuple>

#include "run/run_record.hpp"
#include "run/trace.hpp"
#include "schedule/schedule_types.hpp"
#include "store/plain_text.hpp"
#include "store/run_folder.hpp"

namespace lyre {
namespace {

constexpr double kNever = std::numeric_limits<double>::infinity();

struct Measure {
  std::string_view column;
  double sign;           ///< Times a value, this gives a score of which more is better.
  double steps_in_unit;  ///< A chosen level is a whole number of steps.
};
constexpr Measure kLikelihoodMeasure{.column = "loglik_per_token", .sign = 1, .steps_in_unit = 1000};
constexpr Measure kPerplexityMeasure{.column = "perplexity", .sign = -1, .steps_in_unit = 10};

struct ComparedRun {
  std::string name;
  RunRecord record;
  Trace trace;
};
using RunGroup = std::vector<const ComparedRun*>;

bool trace_is_complete(const ComparedRun& run) {
  const std::size_t rows = run.trace.rows();
  return rows > 0 && run.trace.value(rows - 1, kLikelihoodMeasure.column) &&
         run.trace.value(rows - 1, "iteration") >= static_cast<double>(run.record.iterations);
}

std::vector<RunGroup> group_runs(const std::vector<ComparedRun>& runs, bool by_setting) {
  const auto setting = [](const ComparedRun& run) {
    return std::tie(run.record.schedule, run.record.rounds, run.record.timer, run.record.stagger,
                    run.record.ranks, run.record.threads, run.record.uses_gpu);
  };
  std::vector<RunGroup> groups;
  for (const ComparedRun& run : runs) {
    const auto found = std::ranges::find_if(
        groups, [&](const RunGroup& group) { return by_setting && setting(*group.front()) == setting(run); });
    (found == groups.end() ? groups.emplace_back() : *found).push_back(&run);
  }
  return groups;
}

/// Three levels on the way to the best that every run reached, that one, and the best that any did.
std::vector<double> choose_levels(const std::vector<ComparedRun>& runs, const Measure& measure) {
  std::vector<double> firsts;
  std::vector<double> bests;
  for (const ComparedRun& run : runs) {
    std::vector<double> scores;
    for (std::size_t row = 0; row < run.trace.rows(); ++row) {
      const std::optional<double> value = run.trace.value(row, measure.column);
      if (value && std::isfinite(*value)) scores.push_back(measure.sign * *value);
    }
    if (scores.empty()) continue;
    firsts.push_back(scores.front());
    bests.push_back(std::ranges::max(scores));
  }
  if (bests.empty()) return {};
  const double common = std::ranges::min(bests);
  const double climb = common - std::ranges::min(firsts);
  std::vector<double> levels;
  for (const double score :
       {common - (climb / 2), common - (climb / 5), common - (climb / 20), common, std::ranges::max(bests)}) {
    const double level = measure.sign * std::floor(score * measure.steps_in_unit) / measure.steps_in_unit;
    if (levels.empty() || levels.back() != level) levels.push_back(level);
  }
  return levels;
}

/// A column of the first row that reached a level; for tokens_sampled, its sum up to there.
double on_reaching(const ComparedRun& run, const Measure& measure, double level, std::string_view column) {
  const Trace& trace = run.trace;
  double tokens = 0;
  for (std::size_t row = 0; row < trace.rows(); ++row) {
    tokens += trace.value(row, "tokens_sampled").value_or(static_cast<double>(run.record.tokens));
    const std::optional<double> value = trace.value(row, measure.column);
    if (!value || measure.sign * *value < measure.sign * level) continue;
    return column == "tokens_sampled" ? tokens : trace.value(row, column).value_or(kNever);
  }
  return kNever;
}

double median_on_reaching(const RunGroup& group, const Measure& measure, double level,
                          std::string_view column) {
  std::vector<double> values;
  for (const ComparedRun* run : group) values.push_back(on_reaching(*run, measure, level, column));
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

std::string comparison_row(const RunGroup& group, const Measure& measure, double level) {
  const ComparedRun& first = *group.front();
  std::string row = fmt::format("{}\t{}\t", measure.column, level);
  append_cell(row, group.size() == 1 ? first.name : fmt::format("median of {}", group.size()));
  row += '\t';
  const RunRecord& record = first.record;
  append_cell(row, schedule_label(record.schedule, record.rounds, record.timer, record.stagger));
  row += fmt::format("\t{}\t", first.record.ranks);
  const double iteration = median_on_reaching(group, measure, level, "iteration");
  if (iteration == kNever) return row + "\t\t\n";
  return row + fmt::format("{:.10g}\t{:.3f}\t{:.0f}\n", iteration,
                           median_on_reaching(group, measure, level, "train_seconds"),
                           median_on_reaching(group, measure, level, "tokens_sampled"));
}

}  // namespace

Comparison compare_runs(std::span<const std::filesystem::path> folders, const ComparisonOptions& options) {
  Comparison comparison{
      .table = "measure\tlevel\trun\tschedule\tranks\titeration\ttrain_seconds\ttokens_sampled\n",
      .warnings = {}};
  const auto problem = [](const RunRecord& record) {
    return std::tie(record.model, record.documents, record.words, record.tokens, record.topics);
  };
  std::vector<ComparedRun> runs;
  for (const std::filesystem::path& path : folders) {
    const RunFolder folder(path);
    folder.require_run();
    runs.push_back(
        {.name = path.string(), .record = read_run_record(folder.record()), .trace = Trace(folder.trace())});
    if (runs.back().record.status != RunStatus::kFinished) {
      comparison.warnings.push_back(path.string() + " is unfinished");
    } else if (!trace_is_complete(runs.back())) {
      comparison.warnings.push_back(folder.trace().string() +
                                    " lacks the likelihood of the run's last iteration");
    }
    if (problem(runs.back().record) != problem(runs.front().record)) {
      comparison.warnings.push_back(fmt::format(
          "{} and {} differ in corpus or topics or model.type, so their likelihoods measure different things",
          runs.front().name, runs.back().name));
    }
  }
  const bool stated = !options.likelihoods.empty() || !options.perplexities.empty();
  const std::vector<RunGroup> groups = group_runs(runs, options.median);
  const auto tabulate = [&](const Measure& measure, const std::vector<double>& levels) {
    for (const double level : stated ? levels : choose_levels(runs, measure)) {
      for (const RunGroup& group : groups) comparison.table += comparison_row(group, measure, level);
    }
  };
  tabulate(kLikelihoodMeasure, options.likelihoods);
  tabulate(kPerplexityMeasure, options.perplexities);
  return comparison;
}

}  // namespace lyre
