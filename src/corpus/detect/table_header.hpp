#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "corpus/detect/columns.hpp"
#include "corpus/formats/table_rows.hpp"
#include "corpus/options.hpp"

namespace lyre::corpus {

/// One of a file's first rows that are not blank.
struct SampleRow {
  std::string_view text;  ///< With its line break.
  std::vector<Cell> cells;
  std::size_t filled = 0;
  bool complete = true;
  bool after_blank = false;
};

/// A table's first row below any titles, which is its header if it has one.
struct TableHeader {
  Dialect dialect;
  SampleRow row;
  std::vector<Column> columns;
  std::vector<SampleRow> body;   ///< The complete rows that follow.
  std::uint64_t title_rows = 0;  ///< Above it, not counting blank ones.
  /// Rows begin with a name that the header has no cell for, as R writes them. `columns` has one for it.
  bool row_names = false;
  /// Whether the header alone shows that this is a table, and not lines of text.
  bool evident = false;
  /// The share of the body that is as wide as the header.
  double agreement = 0;
};

/// Nothing if there is no complete row that is not blank.
std::optional<TableHeader> find_table_header(std::string_view head, const CorpusOptions& options);

}  // namespace lyre::corpus
