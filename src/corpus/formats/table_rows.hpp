#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "corpus/options.hpp"

/// The rows of CSV and its kin.
namespace lyre::corpus {

/// The delimiter of a table of one column, whose text may then hold any other.
inline constexpr char kNoDelimiter = '\n';

struct Dialect {
  char delimiter = ',';
  Quotes quotes = Quotes::kDoubled;  ///< Not kAuto.
};

struct Cell {
  std::string_view raw;           ///< Inside the quotes, if it has them.
  Quotes quotes = Quotes::kNone;  ///< Those that it stood in.

  /// Trimmed, and with its quotes as they were meant. The result may point into `scratch`.
  [[nodiscard]] std::string_view value(std::string& scratch) const;
  [[nodiscard]] bool quoted() const { return quotes != Quotes::kNone; }
  [[nodiscard]] bool empty() const;
  /// Whether it is what R, pandas, a database or a spreadsheet writes for no value.
  [[nodiscard]] bool missing() const;
};

/// What to make of a quote that opens a cell and does not properly close it.
enum class BadQuote : std::uint8_t {
  kRefuse,   ///< A ParseError.
  kLiteral,  ///< Part of the text, as in the many tab-separated files that know no quoting.
  kMayGoOn,  ///< The same, but if the text ends first, the row is incomplete.
};

/// Takes a row and its line break off the front of `text`. If the row is incomplete, it takes nothing and
/// returns false, with what there is in `cells`. Cells past kMaxColumns + 1 are not kept.
bool take_row(std::string_view& text, Dialect dialect, BadQuote bad_quote, std::vector<Cell>& cells);

/// A RecordCutter's two functions, for a dialect that has quotes. They go from quote to quote.
std::size_t cut_rows(std::string_view text, Dialect dialect, std::size_t enough, bool complete);
std::optional<std::size_t> find_row_start(std::string_view lines, Dialect dialect);

/// Whether a row that spans lines would be as many rows of `width` cells, were the quotes that join them
/// text.
bool hides_rows(std::string_view row, Dialect dialect, std::size_t width);

}  // namespace lyre::corpus
