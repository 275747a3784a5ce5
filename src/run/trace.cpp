#include "run/trace.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace lyre {
namespace {

template <auto kField>
std::optional<double> report_field(const IterationReport& report) {
  return static_cast<double>(report.*kField);
}

template <auto kField>
std::optional<double> likelihood_field(const IterationReport& report) {
  return report.likelihood ? std::optional((*report.likelihood).*kField) : std::nullopt;
}

std::string wait_column(std::size_t rank) { return fmt::format("wait_seconds_{}", rank); }

/// Every cell is a number, so a job of several ranks has a column for each one's waiting.
std::vector<TraceColumn> trace_columns(std::size_t ranks) {
  std::vector<TraceColumn> columns{
      {"iteration", 0, report_field<&IterationReport::iteration>},
      {"train_seconds", 6, report_field<&IterationReport::train_seconds>},
      {"tokens_per_second", 0, report_field<&IterationReport::tokens_per_second>},
      {"compute_seconds", 6, report_field<&IterationReport::compute_seconds>},
      {"wait_seconds", 6, report_field<&IterationReport::wait_seconds>},
      {"bytes_sent", 0, report_field<&IterationReport::bytes_sent>},
      {"model_nonzeros", 0, report_field<&IterationReport::model_nonzeros>},
      {"loglik_words", 8, likelihood_field<&Likelihood::words>},
      {"loglik_docs", 8, likelihood_field<&Likelihood::documents>},
      {"loglik_per_token", 8, likelihood_field<&Likelihood::per_token>},
      {"perplexity", 4, [](const IterationReport& report) { return report.perplexity; }},
      {"tokens_sampled", 0, report_field<&IterationReport::tokens_sampled>},
      {"staleness", 6, report_field<&IterationReport::staleness>},
      {"slowest_rank", 0, report_field<&IterationReport::slowest_rank>}};
  for (std::size_t rank = 0; ranks > 1 && rank < ranks; ++rank) {
    columns.push_back({wait_column(rank), 6, [rank](const IterationReport& report) {
                         return rank < report.rank_waits.size() ? std::optional(report.rank_waits[rank])
                                                                : std::nullopt;
                       }});
  }
  return columns;
}

/// cell(column) gives each cell's text.
template <typename Cell>
std::string trace_line(const std::vector<TraceColumn>& columns, Cell cell) {
  std::string line;
  for (const TraceColumn& column : columns) line += cell(column) + ',';
  line.back() = '\n';
  return line;
}

bool is_evaluation(const TraceColumn& column) {
  return column.name.starts_with("loglik") || column.name == "perplexity";
}

std::string trace_cell(const TraceColumn& column, std::optional<double> value) {
  return value ? fmt::format("{:.{}f}", *value, column.decimals) : "";
}

std::vector<std::string_view> split_trace_line(std::string_view line) {
  if (line.ends_with('\r')) line.remove_suffix(1);
  std::vector<std::string_view> cells;
  for (std::size_t start = 0; start <= line.size();) {
    const std::size_t end = std::min(line.find(',', start), line.size());
    cells.push_back(line.substr(start, end - start));
    start = end + 1;
  }
  return cells;
}

}  // namespace

Trace::Trace(const std::filesystem::path& path) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  const std::string text = read_whole_file(path);
  std::size_t line = 1;
  const auto fault = [&](std::string_view cause) {
    return DamagedFile(fmt::format("{}:{}", path.string(), line), cause);
  };
  std::size_t start = text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0;
  for (std::size_t end = 0; (end = text.find('\n', start)) != std::string::npos; start = end + 1, ++line) {
    const std::vector<std::string_view> cells =
        split_trace_line(std::string_view(text).substr(start, end - start));
    if (std::ranges::all_of(cells, &std::string_view::empty)) continue;
    if (columns_.empty()) {
      if (cells.front() != "iteration") break;
      columns_.assign(cells.begin(), cells.end());
      continue;
    }
    if (cells.size() != columns_.size() || cells.front().empty()) {
      throw fault(fmt::format("expected an iteration and {} more cells", columns_.size() - 1));
    }
    std::vector<std::optional<double>>& row = rows_.emplace_back();
    for (const std::string_view cell : cells) {
      double number = 0;
      if (!cell.empty() && std::from_chars(cell.begin(), cell.end(), number).ptr != cell.end()) {
        throw fault(fmt::format("{} is not a number", columns_[row.size()]));
      }
      row.push_back(cell.empty() ? std::nullopt : std::optional(number));
    }
  }
  if (columns_.empty()) throw fault("expected the header of a trace, which starts with \"iteration,\"");
}

std::optional<double> Trace::value(std::size_t row, std::string_view column) const {
  const auto found = std::ranges::find(columns_, column);
  return found == columns_.end() ? std::nullopt : rows_[row][found - columns_.begin()];
}

TraceWriter::TraceWriter(const std::filesystem::path& path, const std::optional<Trace>& earlier,
                         std::uint64_t iteration, const IterationReport& figures, int ranks)
    : file_(path) {
  auto most_ranks = static_cast<std::size_t>(ranks);
  while (earlier && earlier->has(wait_column(most_ranks))) ++most_ranks;
  columns_ = trace_columns(most_ranks);
  std::string text = trace_line(columns_, [](const TraceColumn& column) { return column.name; });
  for (std::size_t row = 0; earlier && row < earlier->rows(); ++row) {
    const std::optional<double> number = earlier->value(row, "iteration");
    if (number > static_cast<double>(iteration)) break;
    const bool filled = figures.likelihood && number == static_cast<double>(iteration);
    text += trace_line(columns_, [&](const TraceColumn& column) {
      const std::optional<double> kept = earlier->value(row, column.name);
      return trace_cell(column, kept || !filled || !is_evaluation(column) ? kept : column.value(figures));
    });
  }
  file_.write(text);
  file_.commit();
}

void TraceWriter::append(const IterationReport& report) {
  file_.write(trace_line(
      columns_, [&](const TraceColumn& column) { return trace_cell(column, column.value(report)); }));
}

}  // namespace lyre
