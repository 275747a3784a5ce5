// Tables of counts, with a document in each row or in each column.
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "corpus/detect/source.hpp"
#include "corpus/detect/table_shape.hpp"
#include "corpus/formats/table.hpp"

namespace lyre::corpus {
namespace {

/// The cells of a row that are counts, and the names above them.
struct CountColumns {
  std::vector<std::size_t> places;
  StringTable names;
  bool round = false;

  CountColumns(const TableHeader& header, const ColumnRoles& roles, const CorpusOptions& options,
               Parser& parser)
      : round(options.round_counts) {
    const std::vector<std::size_t> numeric = numeric_columns(header);
    std::vector<std::string> others;
    for (std::size_t column = 0; column < header.columns.size(); ++column) {
      const std::string& name = header.columns[column].name;
      if (column == roles.id || name.empty() || std::ranges::count(roles.metadata, column) != 0) continue;
      if (std::ranges::binary_search(numeric, column)) {
        places.push_back(column);
        names.push_back(name);
      } else {
        others.push_back(name);
      }
    }
    if (places.empty()) throw ParseError(header.row.text, "no column holds counts; see corpus.format");
    if (others.empty()) return;
    parser.notes.push_back(fmt::format("Left out {} without counts, from {} on (corpus.metadata_columns)",
                                       counted(others.size(), "column"), shown(others[0])));
  }

  /// Calls visit(index, count, cell) for those that are not zero.
  template <typename Visit>
  void for_each(const std::vector<Cell>& cells, Visit visit) const {
    for (std::size_t index = 0; index < places.size(); ++index) {
      const std::string_view cell = trimmed(cells[places[index]].raw);
      if (cell.empty() || cell == "0") continue;
      if (const std::uint64_t count = parse_count(cell, round); count != 0) visit(index, count, cell);
    }
  }
};

bool first_column_names_rows(const TableHeader& header) {
  const std::string key = column_key(header.columns[0].name);
  const std::vector<std::size_t> numeric = numeric_columns(header);
  return key.empty() || key == "id" || key == "docid" || key == "unnamed:0" || numeric.empty() ||
         numeric[0] != 0;
}

/// Whether the first row holds counts, where words or numbers that name columns should be.
bool begins_with_counts(const TableHeader& header) {
  std::vector<double> numbers;
  for (const Column& column : std::span(header.columns).subspan(1)) {
    const std::optional<double> number = real_number(column.name);
    if (!number) return false;
    numbers.push_back(*number);
  }
  const bool rise = std::ranges::adjacent_find(numbers, std::greater_equal()) == numbers.end();
  if (header.columns[0].name.empty() || (rise && numbers.size() >= 5)) return false;
  std::ranges::sort(numbers);
  if (std::ranges::adjacent_find(numbers) != numbers.end()) return true;
  if (!real_number(header.columns[0].name) && column_key(header.columns[0].name).ends_with("id"))
    return false;
  throw ParseError(header.row.text,
                   "this row may be counts or the header: set corpus.header to false or true");
}

/// A spreadsheet's last row would count every token twice.
void refuse_totals(const Cell& id) {
  const std::string name = ascii_lowercase(trimmed(id.raw));
  if (name != "total" && name != "totals" && name != "grand total") return;
  throw ParseError(id.raw, "this row seems to sum the others: delete it, or give the document another name");
}

CorpusOptions for_counts(CorpusOptions options, const TableHeader& header, Parser& parser) {
  if (!options.header) {
    options.header = !begins_with_counts(header);
    if (!*options.header)
      parser.notes.emplace_back("The first row holds counts, so columns are named by number (corpus.header)");
  }
  options.skip_rows = options.skip_rows.value_or(0);
  return options;
}

}  // namespace

Parser open_dtm(std::string_view head, const Source& source) {
  if (trimmed(head).empty()) return open_blank_table();
  TableHeader header = require_table_header(head, source.options);
  Parser parser;
  const CorpusOptions options = for_counts(source.options, header, parser);
  const TableRows rows(head, header, options, parser);
  ColumnRoles roles = choose_labels(header.columns, options, header.row.text);
  if (!roles.id && first_column_names_rows(header)) roles.id = 0;
  const CountColumns counts(header, roles, options, parser);
  if (options.id_column == "none") roles.id.reset();
  if (source.vocabulary && *source.vocabulary != counts.names)
    throw ParseError(header.row.text, "these words are not those of the first file, but all must share them");

  parser.words = counts.names;
  parser.notes.push_back(fmt::format("Rows are documents, with {}{}", note_of_ids(header.columns, roles.id),
                                     options.orientation == Orientation::kAuto
                                         ? "; if they are words, set corpus.orientation=words-by-documents"
                                         : ""));
  parser.parse = [rows, roles, counts](std::string_view text, Sink& sink) {
    for (std::vector<Cell> cells; rows.take(text, cells, sink.tally);) {
      if (roles.id) refuse_totals(cells[*roles.id]);
      rows.label(cells, roles, sink);
      counts.for_each(cells, [&](std::size_t word, std::uint64_t count, std::string_view cell) {
        sink.add_id(static_cast<WordId>(word), count, cell);
      });
      sink.end_document();
    }
  };
  return parser;
}

Parser open_transposed_dtm(std::string_view head, const Source& source) {
  if (source.files.size() > 1) throw ParseError(head, "a table whose rows are words must be read alone");
  TableHeader header = require_table_header(head, source.options);
  Parser parser;
  const CorpusOptions options = for_counts(source.options, header, parser);
  const TableRows rows(head, header, options, parser);
  ColumnRoles roles;
  roles.id = 0;
  const CountColumns counts(header, roles, options, parser);

  parser.document_names = counts.names;
  parser.declared.documents = {counts.places.size(), std::max<std::uint64_t>(parser.header_lines, 1)};
  parser.notes.emplace_back("Rows are words, and columns are documents (corpus.orientation)");
  parser.parse = [rows, counts](std::string_view text, Sink& sink) {
    std::string scratch;
    for (std::vector<Cell> cells; rows.take(text, cells, sink.tally);) {
      if (cells[0].empty()) throw ParseError(cells[0].raw, "this row has no word in its first field");
      const WordId word = sink.tokenizer.words().add(cells[0].value(scratch));
      counts.for_each(cells, [&](std::size_t document, std::uint64_t count, std::string_view cell) {
        sink.go_to_document(document);
        sink.add_id(word, count, cell);
      });
    }
  };
  return parser;
}

}  // namespace lyre::corpus
