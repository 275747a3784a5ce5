#include "corpus/formats/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <span>
#include <string>

#include "corpus/detect/table_shape.hpp"
#include "corpus/limits.hpp"

namespace lyre::corpus {
namespace {

/// Whether the first row is a document. If so, the columns get numbers for names.
bool settle_names(TableHeader& header, const CorpusOptions& options, Parser& parser) {
  const FirstRow first = first_row_of(header, options);
  if (first == FirstRow::kUnclear) {
    throw ParseError(header.row.text,
                     "this row may be a document or the header: set corpus.header to false or true, or "
                     "corpus.format=lines if this is no table");
  }
  if (first == FirstRow::kHeader) return false;
  if (!options.header) {
    parser.notes.emplace_back(
        "The first row is like the others, so the columns are named 1, 2 and so on; if it is a header, set "
        "corpus.header=true");
  }
  for (std::size_t at = 0; at < header.columns.size(); ++at) {
    Column& column = header.columns[at];
    if (!real_number(column.name)) column.text_bytes += column.name.size();
    column.name = std::to_string(at + 1);
  }
  return true;
}

/// Takes the rows that are no documents off the front of `text`.
void take_extra_rows(std::string_view& text, bool has_header, TableHeader& header,
                     const CorpusOptions& options, Parser& parser) {
  ExtraRows extra{options.skip_rows.value_or(0)};
  if (!options.skip_rows && has_header && !options.as_release_1) extra = extra_rows_of(header);
  if (extra.next_in_doubt) {
    parser.notes.push_back(
        fmt::format("The first document has words in a column of numbers; if it belongs to the header, set "
                    "corpus.skip_rows={}",
                    extra.rows + 1));
  }
  std::size_t taken = 0;
  for (std::vector<Cell> cells;
       taken < extra.rows && take_row(text, header.dialect, BadQuote::kMayGoOn, cells);) {
    if (std::ranges::all_of(cells, &Cell::empty)) continue;
    ++taken;
    for (std::size_t at = 0; at < std::min(cells.size(), header.columns.size()); ++at) {
      std::uint64_t& bytes = header.columns[at].text_bytes;
      if (!real_number(trimmed(cells[at].raw))) bytes -= std::min<std::uint64_t>(bytes, cells[at].raw.size());
    }
  }
  if (taken == 0) return;
  std::erase_if(header.body, [&](const SampleRow& row) { return row.text.begin() < text.begin(); });
  parser.notes.push_back(
      fmt::format("Skipped {} under the header (corpus.skip_rows)", counted(taken, "row")));
}

/// Whether each line begins with a short cell that has as many letters as the others, as ids do.
bool lines_begin_alike(std::string_view lines, char delimiter) {
  std::set<std::ptrdiff_t> letters;
  while (!lines.empty()) {
    std::string_view line = take_line(lines);
    const std::string_view first = take_until(line, delimiter);
    if (first.empty() || line.empty() || first.find(' ') != std::string_view::npos) return false;
    letters.insert(std::ssize(first) - std::ranges::count_if(first, is_digit));
  }
  return letters.size() == 1;
}

}  // namespace

TableHeader require_table_header(std::string_view head, const CorpusOptions& options) {
  std::optional<TableHeader> header = find_table_header(head, options);
  if (!header) throw ParseError(head, "the table has no header row, or a quote in it is left open");
  if (header->columns.size() > kMaxColumns) {
    throw ParseError(header->row.text, fmt::format("more columns than the limit of {}", kMaxColumns));
  }
  return std::move(*header);
}

Parser open_blank_table() {
  return {[](std::string_view records, Sink&) {
    if (!trimmed(records).empty())
      throw ParseError(trimmed(records), "too many blank lines come before the header");
  }};
}

TableRows::TableRows(std::string_view head, TableHeader& header, const CorpusOptions& options, Parser& parser)
    : dialect_(header.dialect),
      row_names_(header.row_names),
      doubts_quotes_(options.quotes == Quotes::kAuto && !options.as_release_1 && options.format != "xlsx"),
      quotes_on_purpose_(quotes_on_purpose(header)),
      from_workbook_(options.format == "xlsx"),
      marks_missing_(!options.as_release_1 && std::ranges::all_of(header.row.cells, &Cell::quoted)) {
  if (header.title_rows != 0)
    parser.notes.push_back(fmt::format("Skipped {} above the header", counted(header.title_rows, "row")));
  if (options.quotes == Quotes::kAuto && dialect_.quotes == Quotes::kBackslash)
    parser.notes.emplace_back("A backslash marks the quotes inside fields (corpus.quotes)");
  const bool has_header = !settle_names(header, options, parser);
  std::string_view rows =
      head.substr((has_header ? header.row.text.end() : header.row.text.begin()) - head.begin());
  take_extra_rows(rows, has_header, header, options, parser);
  parser.header_lines = count_lines(head.substr(0, head.size() - rows.size()));
  if (dialect_.quotes != Quotes::kNone && !from_workbook_) {
    parser.cutter = {[dialect = dialect_](std::string_view text, std::size_t enough, bool complete) {
                       return cut_rows(text, dialect, enough, complete);
                     },
                     [dialect = dialect_](std::string_view lines) { return find_row_start(lines, dialect); }};
  }

  columns_ = header.columns;
  named_ = columns_.size();
  while (named_ > 1 && columns_[named_ - 1].name.empty() && columns_[named_ - 1].text_bytes == 0) --named_;
}

bool TableRows::take(std::string_view& text, std::vector<Cell>& cells, Tally& tally) const {
  const BadQuote bad_quote = dialect_.delimiter == '\t' ? BadQuote::kLiteral : BadQuote::kRefuse;
  for (std::string_view row = text; take_row(text, dialect_, bad_quote, cells); row = text) {
    row.remove_suffix(text.size());
    if (columns_.size() > 1 && (std::ranges::all_of(cells, &Cell::empty) || repeats_header(cells))) {
      ++tally.skipped_lines;
      continue;
    }
    if (doubts_quotes_ && hides_rows(row, dialect_, columns_.size())) doubt_quotes(row, tally);
    check_width(cells, row);
    return true;
  }
  return false;
}

void TableRows::label(const std::vector<Cell>& cells, const ColumnRoles& roles, Sink& sink) const {
  std::string scratch;
  const auto add = [&](const Cell& cell) {
    const std::string_view value = marks_missing_ && cell.missing() ? "" : cell.value(scratch);
    from_workbook_ ? sink.add_label(replaced(value, "\r", "\n")) : sink.add_label(value);
  };
  add(roles.id ? cells[*roles.id] : Cell());
  for (const std::size_t column : roles.metadata) add(cells[column]);
}

/// As where files were joined end to end, each perhaps with its byte-order mark.
bool TableRows::repeats_header(const std::vector<Cell>& cells) const {
  const std::span<const Column> names = std::span(columns_).subspan(row_names_ ? 1 : 0);
  if (cells.size() != names.size() || trimmed(cells.back().raw) != names.back().name) return false;
  return std::ranges::equal(cells, names, [](const Cell& cell, const Column& column) {
    return column_key(replaced(cell.raw, "\"", "")) == column_key(column.name);
  });
}

/// Sound text can look like rows by chance, so that alone gets only a note.
void TableRows::doubt_quotes(std::string_view row, Tally& tally) const {
  const std::uint64_t lines = count_lines(row);
  ++tally.joined_rows;
  const bool is_stray = quotes_on_purpose_ ? lines > 2 && lines_begin_alike(row, dialect_.delimiter)
                                           : lines > 2 || columns_.size() > 1;
  if (!is_stray) return;
  throw ParseError(row, fmt::format("a quote here joins {} that each look like a row: if quotes are only "
                                    "text, set corpus.quotes=none, or else corpus.quotes=doubled",
                                    counted(lines, "line")));
}

void TableRows::check_width(std::vector<Cell>& cells, std::string_view row) const {
  std::size_t used = cells.size();
  while (used > named_ && cells[used - 1].empty()) --used;
  if (used < named_ || used > columns_.size()) {
    throw ParseError(row,
                     fmt::format("this row has {} and the header has {}; a field that holds {} or a line "
                                 "break must be in quotes",
                                 counted(cells.size(), "field"), columns_.size(),
                                 dialect_.delimiter == '\t' ? "a tab" : shown({&dialect_.delimiter, 1})));
  }
  cells.resize(columns_.size());
}

}  // namespace lyre::corpus
