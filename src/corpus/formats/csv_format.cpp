// Tables of text.
#include <string>
#include <vector>

#include "corpus/detect/source.hpp"
#include "corpus/detect/table_shape.hpp"
#include "corpus/formats/table.hpp"

namespace lyre::corpus {

Parser open_csv(std::string_view head, const Source& source) {
  if (trimmed(head).empty()) return open_blank_table();
  const CorpusOptions& options = source.options;
  TableHeader header = require_table_header(head, options);
  Parser parser;
  const TableRows rows(head, header, options, parser);
  const bool latest = !options.as_release_1;
  const ColumnRoles roles =
      choose_columns(header.columns, options, header.row.text, latest && names_its_rows(header));
  parser.notes.insert(parser.notes.begin(), roles.note);
  parser.text_columns = roles.text_names;
  parser.parse = [rows, roles, latest](std::string_view text, Sink& sink) {
    std::string scratch;
    for (std::vector<Cell> cells; rows.take(text, cells, sink.tally);) {
      rows.label(cells, roles, sink);
      std::size_t missing = 0;
      for (const std::size_t column : roles.text) {
        const bool is_missing = cells[column].empty() || (latest && cells[column].missing());
        missing += is_missing ? 1 : 0;
        sink.add_text(is_missing ? "" : cells[column].value(scratch));
      }
      sink.tally.missing_texts += missing == roles.text.size() ? 1 : 0;
      sink.end_document();
    }
  };
  return parser;
}

}  // namespace lyre::corpus
