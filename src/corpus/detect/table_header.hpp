#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "corpus/detect/columns.hpp"
#include "corpus/options.hpp"

namespace lyre::corpus {

/// A table's header, found among a file's first lines.
struct TableHeader {
  char delimiter = ',';
  std::string_view row;  ///< With its line break.
  std::vector<Column> columns;
  std::uint64_t title_rows = 0;  ///< Above it, not counting blank ones.
  /// Whether the content alone shows that this is a table, and not lines of text.
  bool evident = false;
};

/// Nothing if there is no complete row that is not blank.
std::optional<TableHeader> find_table_header(std::string_view head, const CorpusOptions& options);

}  // namespace lyre::corpus
