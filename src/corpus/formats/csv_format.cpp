#include <fmt/format.h>

#include "corpus/detect/source.hpp"
#include "corpus/detect/table_header.hpp"
#include "corpus/formats/parser.hpp"
#include "corpus/formats/table_rows.hpp"
#include "corpus/limits.hpp"

namespace lyre::corpus {
namespace {

struct RowReader {
  char delimiter;
  std::vector<Column> columns;
  ColumnRoles roles;

  void operator()(std::string_view text, Sink& sink) const {
    const BadQuote bad_quote = delimiter == '\t' ? BadQuote::kLiteral : BadQuote::kRefuse;
    std::vector<Cell> cells;
    std::string scratch;
    for (std::string_view row = text; take_row(text, delimiter, bad_quote, cells); row = text) {
      if (columns.size() > 1 && (std::ranges::all_of(cells, &Cell::empty) || repeats_header(cells))) {
        ++sink.tally.skipped_lines;
        continue;
      }
      check_width(cells, row);
      sink.add_label(roles.id ? cells[*roles.id].value(scratch) : "");
      for (const std::size_t column : roles.metadata) sink.add_label(cells[column].value(scratch));
      for (const std::size_t column : roles.text) sink.add_text(cells[column].value(scratch));
      sink.end_document();
    }
  }

  /// As where files were joined end to end, each perhaps with its byte-order mark.
  [[nodiscard]] bool repeats_header(const std::vector<Cell>& cells) const {
    if (cells.size() != columns.size() || trimmed(cells.back().raw) != columns.back().name) return false;
    return std::ranges::equal(cells, columns, [](const Cell& cell, const Column& column) {
      return column_key(replaced(cell.raw, "\"", "")) == column_key(column.name);
    });
  }

  void check_width(const std::vector<Cell>& cells, std::string_view row) const {
    // A delimiter at the end of a line adds a cell with no name or no value.
    std::size_t named = columns.size();
    while (named > 1 && columns[named - 1].name.empty() && columns[named - 1].text_bytes == 0) --named;
    std::size_t used = cells.size();
    while (used > named && cells[used - 1].empty()) --used;
    if (used >= named && used <= columns.size() && cells.size() > last_needed()) return;
    throw ParseError(row,
                     fmt::format("this row has {} and the header has {}; a field that holds {} or a line "
                                 "break must be in quotes",
                                 counted(cells.size(), "field"), columns.size(),
                                 delimiter == '\t' ? "a tab" : shown({&delimiter, 1})));
  }

  [[nodiscard]] std::size_t last_needed() const {
    std::size_t last = std::max(roles.id.value_or(0), std::ranges::max(roles.text));
    for (const std::size_t column : roles.metadata) last = std::max(last, column);
    return last;
  }
};

}  // namespace

Parser open_csv(std::string_view head, const Source& source) {
  if (trimmed(head).empty())
    return {[](std::string_view records, Sink&) {
      if (!trimmed(records).empty())
        throw ParseError(trimmed(records), "too many blank lines come before the header");
    }};
  const std::optional<TableHeader> header = find_table_header(head, source.options);
  if (!header) throw ParseError(head, "the table has no header row, or a quote in it is left open");
  if (header->columns.size() > kMaxColumns) {
    throw ParseError(header->row, fmt::format("more columns than the limit of {}", kMaxColumns));
  }
  const ColumnRoles roles = choose_columns(header->columns, source.options, header->row);

  Parser parser{.parse = RowReader{header->delimiter, header->columns, roles},
                .header_lines = count_lines(head.substr(0, header->row.end() - head.begin())),
                .notes = {roles.note},
                .text_columns = roles.text_names};
  parser.cutter = [delimiter = header->delimiter](std::string_view text) {
    std::string_view rest = text;
    for (std::vector<Cell> cells; take_row(rest, delimiter, BadQuote::kMayGoOn, cells);) {
    }
    return text.size() - rest.size();
  };
  if (header->title_rows != 0) {
    parser.notes.push_back(fmt::format("Skipped {} above the header", counted(header->title_rows, "row")));
  }
  return parser;
}

}  // namespace lyre::corpus
