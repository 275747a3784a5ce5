#pragma once

#include <cstdint>
#include <vector>

#include "corpus/detect/table_header.hpp"

/// What a table's first rows say about the whole.
namespace lyre::corpus {

enum class FirstRow : std::uint8_t { kHeader, kDocument, kUnclear };

FirstRow first_row_of(const TableHeader& table, const CorpusOptions& options);

/// Rows under the header that describe the columns, as survey tools write them.
struct ExtraRows {
  std::size_t rows = 0;
  bool next_in_doubt = false;
};
ExtraRows extra_rows_of(const TableHeader& table);

/// Whether the delimiters are a table's, in a file whose name does not say.
bool is_tabular(const TableHeader& table);
/// Whether it has one column, with a word above lines of several.
bool begins_with_lone_word(const TableHeader& table);
/// Whether it has one column, under a name that such columns have.
bool is_column_of_text(const TableHeader& table, const CorpusOptions& options);
/// Whether some cell shows that the writer quoted what needs it.
bool quotes_on_purpose(const TableHeader& table);
/// Whether the first column has no name and holds names, not the numbers that pandas gives rows.
bool names_its_rows(const TableHeader& table);

/// The columns in which at least half of the filled cells are numbers.
std::vector<std::size_t> numeric_columns(const TableHeader& table);
/// Whether it has counts under words, and no text.
bool holds_counts(const TableHeader& table, const CorpusOptions& options);
/// Whether its only text could be the titles of rows of counts.
bool may_hold_counts(const TableHeader& table, const CorpusOptions& options);
/// Whether each row is one document's count of one word.
bool lists_counts_by_row(const TableHeader& table);
/// Of a table of counts: by corpus.orientation, or else by the first column's name.
bool rows_are_words(const TableHeader& table, const CorpusOptions& options);

}  // namespace lyre::corpus
