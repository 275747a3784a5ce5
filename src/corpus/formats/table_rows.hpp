#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

/// The rows of CSV and its kin.
namespace lyre::corpus {

/// The delimiter of a table of one column, whose text may then hold any other.
inline constexpr char kNoDelimiter = '\n';

struct Cell {
  std::string_view raw;  ///< Inside the quotes, if it has them.
  bool quoted = false;

  /// Trimmed, with doubled quotes made single. The result may point into `scratch`.
  [[nodiscard]] std::string_view value(std::string& scratch) const;
  [[nodiscard]] bool empty() const;
};

/// What to make of a quote that opens a cell and does not properly close it.
enum class BadQuote : std::uint8_t {
  kRefuse,   ///< A ParseError.
  kLiteral,  ///< Part of the text, as in the many tab-separated files that know no quoting.
  kMayGoOn,  ///< The same, but if the text ends first, the row is incomplete.
};

/// Takes a row and its line break off the front of `text`. If the row is incomplete, it takes nothing and
/// returns false, with what there is in `cells`. Cells past kMaxColumns + 1 are not kept.
bool take_row(std::string_view& text, char delimiter, BadQuote bad_quote, std::vector<Cell>& cells);

}  // namespace lyre::corpus
