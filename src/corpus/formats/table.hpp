#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "corpus/detect/table_header.hpp"
#include "corpus/formats/parser.hpp"

namespace lyre::corpus {

/// What tables of text and of counts share: the rows that hold something, each as wide as the header.
class TableRows {
 public:
  /// Settles where the rows begin, names the columns of a table that has no header, and fills in all of
  /// `parser` but its function.
  TableRows(std::string_view head, TableHeader& header, const CorpusOptions& options, Parser& parser);

  /// Takes the next row off `text`, and returns false at its end.
  bool take(std::string_view& text, std::vector<Cell>& cells, Tally& tally) const;
  /// Gives a document its id and metadata.
  void label(const std::vector<Cell>& cells, const ColumnRoles& roles, Sink& sink) const;

 private:
  [[nodiscard]] bool repeats_header(const std::vector<Cell>& cells) const;
  void doubt_quotes(std::string_view row, Tally& tally) const;
  void check_width(std::vector<Cell>& cells, std::string_view row) const;

  Dialect dialect_;
  std::vector<Column> columns_;
  std::size_t named_ = 0;  ///< A delimiter at the end of a line adds a cell with no name or no value.
  bool row_names_ = false;
  bool doubts_quotes_ = false;
  bool quotes_on_purpose_ = false;
  bool from_workbook_ = false;
  bool marks_missing_ = false;  ///< The writer quotes all strings, as R does, so a bare NA is no value.
};

/// A ParseError if there is none, or if it is past a limit.
TableHeader require_table_header(std::string_view head, const CorpusOptions& options);

/// For a table whose first lines are all blank.
Parser open_blank_table();

}  // namespace lyre::corpus
