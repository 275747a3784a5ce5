#include "corpus/detect/table_shape.hpp"

#include <algorithm>
#include <initializer_list>
#include <span>
#include <string>

#include "corpus/io/encoding.hpp"
#include "corpus/io/scan.hpp"

namespace lyre::corpus {
namespace {

constexpr std::size_t kMostExtraRows = 2;
constexpr std::size_t kLongestName = 80;

using Rows = std::span<const SampleRow>;

/// Empty where a row is short or has no value.
std::string_view cell_at(const SampleRow& row, std::size_t column) {
  return column < row.cells.size() && !row.cells[column].missing() ? trimmed(row.cells[column].raw) : "";
}

/// A number, a date or a time.
bool is_figure(std::string_view cell) {
  return real_number(cell) || (!cell.empty() && is_digit(cell[0]) &&
                               cell.find_first_not_of("0123456789-/.:,+ TZ%APM") == std::string_view::npos);
}

bool holds_figures(Rows rows, std::size_t column) {
  const auto filled = [&](const SampleRow& row) { return !cell_at(row, column).empty(); };
  return std::ranges::any_of(rows, filled) && std::ranges::all_of(rows, [&](const SampleRow& row) {
           return !filled(row) || is_figure(cell_at(row, column));
         });
}

/// Scripts that have no spaces take about six bytes to a word.
std::size_t words_in(std::string_view cell) {
  const std::size_t spaces = std::ranges::count(cell, ' ');
  if (spaces != 0 || is_ascii(cell)) return spaces + 1;
  return std::max<std::size_t>(std::ranges::count_if(cell, [](unsigned char c) { return c >= 0xe0; }) / 3, 1);
}

bool holds_prose(Rows rows, std::size_t column) {
  return std::ranges::any_of(rows, [&](const SampleRow& row) {
    return words_in(cell_at(row, column)) > 1 && !is_figure(cell_at(row, column));
  });
}

bool mostly_one_word(Rows rows, std::size_t column) {
  return 2 * std::ranges::count_if(rows,
                                   [&](const SampleRow& row) {
                                     return !cell_at(row, column).empty() &&
                                            words_in(cell_at(row, column)) == 1;
                                   }) >
         std::ssize(rows);
}

std::size_t median_length(Rows rows, std::size_t column) {
  std::vector<std::size_t> lengths;
  for (const SampleRow& row : rows) lengths.push_back(cell_at(row, column).size());
  std::ranges::sort(lengths);
  return lengths.empty() ? 0 : lengths[lengths.size() / 2];
}

std::size_t column_of_most_text(const TableHeader& table) {
  return std::ranges::max_element(table.columns, {}, &Column::text_bytes) - table.columns.begin();
}

/// The rows that are surely documents, if there are enough.
Rows lower_rows(const TableHeader& table) {
  return Rows(table.body).subspan(table.body.size() >= kMostExtraRows + 3 ? kMostExtraRows : 0);
}

std::string without_digits(std::string_view cell) {
  std::string rest(cell);
  std::erase_if(rest, is_digit);
  return rest;
}

bool is_called(const Column& column, std::initializer_list<std::string_view> keys) {
  return column.name.size() <= kLongestName && std::ranges::count(keys, column_key(column.name)) != 0;
}

bool has_column(const TableHeader& table, std::string_view name) {
  const std::string key = column_key(name);
  return std::ranges::any_of(
      table.columns, [&](const Column& column) { return column.name == name || is_called(column, {key}); });
}

bool has_known_name(const TableHeader& table, const CorpusOptions& options) {
  std::vector<std::string> names{"text", "id"};
  for (const auto* some : {&options.text_column, &options.run_text_columns, &options.metadata_columns})
    names.insert(names.end(), some->begin(), some->end());
  if (!options.id_column.empty() && options.id_column != "none") names.push_back(options.id_column);
  return std::ranges::any_of(
      names, [&](const std::string& name) { return !whole_number(name) && has_column(table, name); });
}

/// Whether a column's first cell is like those below it: a figure, a label that recurs, or an id such as r7.
bool begins_alike(const TableHeader& table, std::size_t column, std::size_t text) {
  const std::string& first = table.columns[column].name;
  if (first.empty() || column == text) return false;
  if (is_figure(first)) return holds_figures(lower_rows(table), column);
  const std::string letters = without_digits(first);
  return std::ranges::any_of(table.body, [&](const SampleRow& row) {
    if (cell_at(row, text) == table.columns[text].name) return false;  // The header again.
    const std::string_view cell = cell_at(row, column);
    return cell == first || (letters != first && letters != cell && without_digits(cell) == letters);
  });
}

/// Whether a cell spells its column's name again, and no cell below does.
bool renames_column(const TableHeader& table, std::size_t row, std::size_t column) {
  const std::string_view cell = cell_at(table.body[row], column);
  return cell.size() > 1 && cell.size() <= kLongestName &&
         is_called(table.columns[column], {column_key(cell)}) &&
         std::ranges::none_of(Rows(table.body).subspan(row + 1),
                              [&](const SampleRow& below) { return cell_at(below, column) == cell; });
}

/// Whether all that a row has is words above columns of numbers.
bool gives_units(const SampleRow& row, Rows below) {
  for (std::size_t column = 0; column < row.cells.size(); ++column) {
    if (row.cells[column].empty()) continue;
    if (row.cells[column].missing() || is_figure(cell_at(row, column)) || !holds_figures(below, column))
      return false;
  }
  return true;
}

}  // namespace

FirstRow first_row_of(const TableHeader& table, const CorpusOptions& options) {
  if (options.header) return *options.header ? FirstRow::kHeader : FirstRow::kDocument;
  if (options.as_release_1 || table.row_names || has_known_name(table, options)) return FirstRow::kHeader;
  const std::size_t text = column_of_most_text(table);
  const std::string& first = table.columns[text].name;
  // pandas numbers columns that have no names.
  if (is_figure(first)) return FirstRow::kHeader;
  bool alike = false;
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    const std::string& name = table.columns[column].name;
    if (!name.empty() && !is_figure(name) && !table.row.cells[column].missing() &&
        holds_figures(lower_rows(table), column)) {
      return FirstRow::kHeader;
    }
    alike = alike || begins_alike(table, column, text);
  }
  const std::size_t words = words_in(first);
  const bool numbered = !options.text_column.empty() && whole_number(options.text_column[0]);
  if ((alike || numbered) && words >= 3 && table.title_rows == 0) return FirstRow::kDocument;
  // A survey's header is its questions.
  const bool asks =
      first.ends_with('?') && !table.body.empty() && !cell_at(table.body[0], text).ends_with('?');
  const bool long_enough = first.size() > kLongestName || 2 * first.size() >= median_length(table.body, text);
  return alike || (words >= 3 && long_enough && !asks) ? FirstRow::kUnclear : FirstRow::kHeader;
}

ExtraRows extra_rows_of(const TableHeader& table) {
  const std::size_t most = std::min(kMostExtraRows, table.body.size());
  for (std::size_t row = 0; row < most; ++row) {
    // Qualtrics
    if (std::ranges::any_of(table.body[row].cells, [](const Cell& cell) {
          return cell.raw.starts_with('{') &&
                 cell.raw.substr(0, 12).find("ImportId") != std::string_view::npos;
        })) {
      return {row + 1};
    }
  }
  for (std::size_t row = 0; row < most; ++row) {
    const Rows below = Rows(table.body).subspan(row + 1);
    bool describes = gives_units(table.body[row], below);
    std::size_t of_figures = 0;
    std::size_t worded = 0;
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
      const std::string_view cell = cell_at(table.body[row], column);
      // The first is SurveyMonkey's.
      describes = describes || cell == "Open-Ended Response" ||
                  (table.columns.size() > 1 && renames_column(table, row, column));
      if (below.size() < 3 || cell.empty() || !holds_figures(below, column)) continue;
      ++of_figures;
      worded += is_figure(cell) ? 0 : 1;
    }
    if (!describes && (worded < 2 || worded < of_figures)) return {row, worded != 0 && worded == of_figures};
  }
  return {most};
}

bool is_tabular(const TableHeader& table) {
  const char delimiter = table.dialect.delimiter;
  if (table.columns.size() < 2 || table.body.size() < 2 || table.agreement < 0.9) return false;
  // Prose has a space after a comma, and a tab only to indent.
  const auto is_prose = [&](const SampleRow& row) {
    if (delimiter == '\t') return row.filled < 2;
    return std::ranges::any_of(row.cells,
                               [](const Cell& c) { return !c.quoted() && c.raw.starts_with(' '); });
  };
  const std::size_t prose = std::ranges::count_if(table.body, is_prose);
  return !is_prose(table.row) && 2 * prose < table.body.size() &&
         (delimiter == '\t' || holds_prose(table.body, column_of_most_text(table)));
}

bool begins_with_lone_word(const TableHeader& table) {
  return table.columns.size() == 1 && table.title_rows == 0 && words_in(table.columns[0].name) == 1 &&
         holds_prose(table.body, 0) && !mostly_one_word(table.body, 0);
}

bool is_column_of_text(const TableHeader& table, const CorpusOptions& options) {
  if (table.columns.size() != 1 || table.title_rows != 0 || options.header == false) return false;
  // R and pandas call a column that has no name x and 0.
  return has_known_name(table, options) ||
         (begins_with_lone_word(table) && ascii_lowercase(table.columns[0].name).ends_with("_text")) ||
         (begins_with_lone_word(table) &&
          is_called(table.columns[0], {"x", "0", "texts", "fulltext", "body", "content", "document",
                                       "abstract", "title", "description", "review", "comment", "comments",
                                       "response", "answer", "message", "tweet", "sentence"}));
}

bool quotes_on_purpose(const TableHeader& table) {
  const std::string needing{table.columns.size() == 1 ? ',' : table.dialect.delimiter, '\n', '"'};
  const auto shows_it = [&](const SampleRow& row) {
    return !hides_rows(row.text, table.dialect, table.columns.size()) &&
           std::ranges::any_of(row.cells, [&](const Cell& cell) {
             return cell.quoted() && cell.raw.find_first_of(needing) != std::string_view::npos;
           });
  };
  return std::ranges::any_of(table.row.cells, &Cell::quoted) || std::ranges::any_of(table.body, shows_it);
}

bool names_its_rows(const TableHeader& table) {
  if (table.columns.size() < 2 || !table.columns[0].name.empty() || table.body.empty()) return false;
  return table.row_names ||
         (column_of_most_text(table) != 0 && std::ranges::all_of(table.body, [](auto& row) {
            return !row.cells[0].empty() && (row.cells[0].quoted() || !whole_number(cell_at(row, 0)));
          }));
}

std::vector<std::size_t> numeric_columns(const TableHeader& table) {
  std::vector<std::size_t> numeric;
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    // A faulty cell must not put its column out of sight.
    std::ptrdiff_t lead = 0;
    for (const SampleRow& row : table.body) {
      if (const std::string_view cell = cell_at(row, column); !cell.empty())
        lead += real_number(cell) ? 1 : -1;
    }
    if (lead >= 0) numeric.push_back(column);
  }
  return numeric;
}

bool holds_counts(const TableHeader& table, const CorpusOptions& options) {
  constexpr std::size_t kSurelyWords = 50;
  const bool wants_text = !options.text_column.empty() || !options.run_text_columns.empty();
  if (options.as_release_1 || wants_text || table.body.empty()) return false;
  std::vector<std::size_t> numeric = numeric_columns(table);
  const bool is_wide = numeric.size() >= kSurelyWords;
  std::size_t labels = 0;
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    const Column& named = table.columns[column];
    const bool has_numbers = std::ranges::binary_search(numeric, column);
    if (is_called(named, {"text"}) && !(has_numbers && holds_figures(table.body, column))) return false;
    if (has_numbers || (column == 0 && named.name.empty()) || named.name == options.id_column ||
        std::ranges::count(options.metadata_columns, named.name) != 0) {
      continue;
    }
    // Titles may name the rows of a wide table, and a few of any.
    const bool names_rows =
        column == 0 && (is_wide ? median_length(table.body, 0) <= 40 : mostly_one_word(table.body, 0));
    if (holds_prose(table.body, column) && !names_rows) return false;
    labels += column == 0 ? 0 : 1;
  }
  std::erase_if(numeric, [&](std::size_t column) {
    return table.columns[column].name.empty() ||
           (!is_wide && median_length(table.body, column) == 0 && !holds_figures(table.body, column));
  });
  const bool plain_ids =
      is_called(table.columns[0], {"", "id", "docid"}) || numeric.size() == table.columns.size();
  return numeric.size() >= std::max<std::size_t>(plain_ids ? 2 : 3, 3 * labels);
}

bool may_hold_counts(const TableHeader& table, const CorpusOptions& options) {
  const std::vector<std::size_t> numeric = numeric_columns(table);
  return options.text_column.empty() && !table.body.empty() && !is_called(table.columns[0], {"text"}) &&
         numeric.size() >= 3 && numeric[0] == 1 && numeric.size() + 1 == table.columns.size();
}

bool lists_counts_by_row(const TableHeader& table) {
  const auto has = [&](std::initializer_list<std::string_view> keys, bool figures) {
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
      if (is_called(table.columns[column], keys) && (!figures || holds_figures(table.body, column)))
        return true;
    }
    return false;
  };
  const std::ptrdiff_t named =
      std::ranges::count_if(table.columns, [](const Column& c) { return !c.name.empty(); });
  return named == 3 && has({"word", "term", "token", "feature", "gene", "wordid", "termid"}, false) &&
         has({"n", "count", "counts", "freq", "frequency", "tf"}, true) && !has({"text"}, false);
}

bool rows_are_words(const TableHeader& table, const CorpusOptions& options) {
  if (options.orientation != Orientation::kAuto) return options.orientation == Orientation::kWordsByDocuments;
  return !holds_figures(table.body, 0) &&
         is_called(table.columns[0],
                   {"word", "words", "term", "terms", "token", "feature", "gene", "genes", "geneid",
                    "genename", "genesymbol", "symbol", "peak", "otuid", "#otuid"});
}

}  // namespace lyre::corpus
