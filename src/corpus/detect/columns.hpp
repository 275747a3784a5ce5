#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "corpus/options.hpp"

namespace lyre::corpus {

/// What two names of a column share if they differ only in case, spacing, underscores or Unicode form.
std::string column_key(std::string_view name);

/// A table's column, or a key of JSON objects.
struct Column {
  std::string name;
  std::uint64_t text_bytes = 0;  ///< In the first rows.
};

/// Places among the columns.
struct ColumnRoles {
  std::vector<std::size_t> text;
  std::optional<std::size_t> id;
  std::vector<std::size_t> metadata;

  std::vector<std::string> text_names;
  std::string note;
};

/// A missing or ambiguous column is a ParseError at `header`. With `row_names`, the first column has the ids
/// unless another does.
ColumnRoles choose_columns(const std::vector<Column>& columns, const CorpusOptions& options,
                           std::string_view header, bool row_names = false);
/// Only the id and the metadata, as far as the options state them.
ColumnRoles choose_labels(const std::vector<Column>& columns, const CorpusOptions& options,
                          std::string_view header);

std::string note_of_ids(const std::vector<Column>& columns, std::optional<std::size_t> id);

}  // namespace lyre::corpus
