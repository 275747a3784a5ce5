#include "corpus/formats/vocabulary_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "corpus/detect/columns.hpp"
#include "corpus/formats/table_rows.hpp"
#include "corpus/io/scan.hpp"

namespace lyre::corpus {
namespace {

/// The likeliest first. The last three are R's and pandas' own.
constexpr auto kNamesOfWords = std::to_array<std::string_view>(
    {"word",     "words",    "term",       "terms",    "token", "tokens", "vocab",       "vocabulary",
     "lemma",    "genename", "genesymbol", "symbol",   "gene",  "genes",  "featurename", "feature",
     "features", "geneid",   "barcode",    "barcodes", "name",  "x",      "v1",          "0"});
constexpr auto kNamesOfIds =
    std::to_array<std::string_view>({"id", "wordid", "termid", "tokenid", "index", "idx"});

std::size_t rank_as_name(std::string_view cell) {
  return std::ranges::find(kNamesOfWords, column_key(cell.substr(0, 40))) - kNamesOfWords.begin();
}

bool names_words(std::string_view cell) { return rank_as_name(cell) < kNamesOfWords.size(); }

/// Whether the first lines are in alphabetical order, which a header would be only by chance.
bool begins_sorted(std::string_view text) {
  std::vector<std::string> words;
  while (words.size() < 20 && !text.empty()) words.push_back(ascii_lowercase(trimmed(take_line(text))));
  return words.size() >= 3 && std::ranges::is_sorted(words);
}

/// `first` is the word on the first line.
bool begins_with_header(std::string_view text, std::string_view first, bool quoted,
                        const VocabularyHints& hints) {
  if (hints.header) return *hints.header;
  const std::uint64_t lines = count_lines(trimmed(text)) + 1;
  if (std::ranges::count(hints.sizes, lines) != 0) return false;
  const bool one_too_many = std::ranges::count(hints.sizes, lines - 1) != 0;
  std::string_view rest = text;
  take_line(rest);
  const bool named =
      names_words(first) && !(first == "0" && whole_number(trimmed(rest.substr(0, rest.find('\n')))));
  if (named && (one_too_many || (quoted && first == "x"))) return true;
  if ((!named && !one_too_many) || begins_sorted(text)) return false;
  if (begins_sorted(rest) && lines > 10) return true;
  throw ParseError(text,
                   fmt::format("{} may be the vocabulary's header or its first word: set corpus.header to "
                               "true or false",
                               shown(first)));
}

struct WordColumns {
  Dialect dialect;
  std::size_t word = 0;
  std::optional<std::size_t> id{};
  std::size_t width = 1;
};

/// If the first row is a header of several columns, or of one above R's row names.
std::optional<WordColumns> columns_under_header(std::string_view text, char delimiter, bool stated) {
  const Dialect dialect{delimiter, Quotes::kDoubled};
  std::vector<Cell> names;
  std::vector<Cell> cells;
  if (!take_row(text, dialect, BadQuote::kLiteral, names) ||
      !take_row(text, dialect, BadQuote::kLiteral, cells))
    return std::nullopt;
  const bool row_names = cells.size() == names.size() + 1 && names[0].quoted() && cells[0].quoted();
  if (row_names) names.insert(names.begin(), Cell());
  if (cells.size() != names.size() || cells.size() < 2 || (delimiter == ' ' && !row_names))
    return std::nullopt;

  WordColumns columns{.dialect = dialect, .word = cells.size(), .width = cells.size()};
  bool evident = stated || names[0].empty();
  for (std::size_t at = 0; at < cells.size(); ++at) {
    const std::string_view name = trimmed(names[at].raw);
    const bool numbers = real_number(trimmed(cells[at].raw)).has_value();
    const bool is_id = std::ranges::count(kNamesOfIds, column_key(name.substr(0, 40))) != 0;
    if (real_number(name) && !names[0].empty() && !stated) return std::nullopt;
    evident = evident || numbers;
    if (is_id && numbers) columns.id = at;
    if (name.empty() || (numbers && !names_words(name))) continue;
    if (columns.word == cells.size() || rank_as_name(name) < rank_as_name(trimmed(names[columns.word].raw)))
      columns.word = at;
  }
  if (columns.word == cells.size()) return std::nullopt;
  return evident ? std::optional(columns) : std::nullopt;
}

StringTable words_in_column(std::string_view rows, const WordColumns& columns) {
  std::vector<std::pair<std::uint64_t, std::string_view>> order;
  StringTable words;
  std::string scratch;
  std::vector<Cell> cells;
  const BadQuote bad_quote = columns.dialect.delimiter == '\t' ? BadQuote::kLiteral : BadQuote::kRefuse;
  for (std::string_view row = rows; take_row(rows, columns.dialect, bad_quote, cells); row = rows) {
    if (cells.size() != columns.width || cells[columns.word].empty())
      throw ParseError(row, fmt::format("expected {}, with a word", counted(columns.width, "field")));
    words.push_back(cells[columns.word].value(scratch));
    if (columns.id)
      order.emplace_back(whole_number(trimmed(cells[*columns.id].raw)).value_or(UINT64_MAX), row);
  }
  if (order.empty()) return words;
  // The lowest id is the corpus's first, whether that is 0 or 1.
  const std::uint64_t lowest =
      std::min<std::uint64_t>(std::ranges::min(order, {}, [](auto& p) { return p.first; }).first, 1);
  std::vector<std::size_t> row_of(order.size(), SIZE_MAX);
  for (std::size_t row = 0; row < order.size(); ++row) {
    const std::uint64_t place = order[row].first - lowest;
    if (place >= row_of.size() || row_of[place] != SIZE_MAX)
      throw ParseError(order[row].second,
                       "the ids must count up from 0 or 1, with none twice and none left out");
    row_of[place] = row;
  }
  StringTable ordered;
  for (const std::size_t row : row_of) ordered.push_back(words[row]);
  return ordered;
}

}  // namespace

std::optional<StringTable> words_of_table(std::string_view text, const VocabularyHints& hints) {
  std::string_view rest = text;
  const std::string_view first = trimmed(take_line(rest));
  for (const char delimiter : {'\t', ',', ';', ' '}) {
    if (hints.header == false) break;
    if (const auto columns = columns_under_header(text, delimiter, hints.header.has_value()))
      return words_in_column(rest, *columns);
  }
  const auto is_quoted = [](std::string_view line) {
    return line.size() > 2 && line.starts_with('"') && line.ends_with('"');
  };
  if (!is_quoted(first) || !is_quoted(trimmed(rest.substr(0, rest.find('\n'))))) return std::nullopt;
  const bool has_header = begins_with_header(text, first.substr(1, first.size() - 2), true, hints);
  return words_in_column(has_header ? rest : text, {{kNoDelimiter, Quotes::kDoubled}});
}

bool list_has_header(std::string_view text, const VocabularyHints& hints) {
  return begins_with_header(text, trimmed(text.substr(0, text.find_first_of("\t\n"))), false, hints);
}

}  // namespace lyre::corpus
