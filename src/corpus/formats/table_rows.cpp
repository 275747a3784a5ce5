#include "corpus/formats/table_rows.hpp"

#include <algorithm>
#include <array>

#include "corpus/io/scan.hpp"
#include "corpus/limits.hpp"

namespace lyre::corpus {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

bool is_padding(char c, char delimiter) { return is_blank(c) && c != delimiter && c != '\n'; }
bool ends_cell(char c, char delimiter) { return c == delimiter || c == '\n'; }

std::size_t skip_padding(std::string_view text, std::size_t at, char delimiter) {
  while (at < text.size() && is_padding(text[at], delimiter)) ++at;
  return at;
}

struct Closing {
  std::size_t quote = 0;
  std::size_t next = 0;  ///< What follows it and its padding, or the text's size.
};

Closing closing_of(std::string_view text, std::size_t inside, Dialect dialect) {
  std::size_t at = text.find('"', inside);
  if (dialect.quotes == Quotes::kBackslash) {
    while (at != kNowhere && at != 0 && (at - text.find_last_not_of('\\', at - 1)) % 2 == 0)
      at = text.find('"', at + 1);
  } else {
    while (at != kNowhere && at + 1 < text.size() && text[at + 1] == '"') at = text.find('"', at + 2);
  }
  return {at, at == kNowhere ? text.size() : skip_padding(text, at + 1, dialect.delimiter)};
}

[[noreturn]] void refuse_quote(std::string_view from_opening, std::string_view inside, Quotes quotes) {
  const bool backslashed = quotes == Quotes::kDoubled && inside.find("\\\"") != kNowhere;
  throw ParseError(from_opening,
                   std::string("the quote that opens a field here does not close it; ") +
                       (backslashed ? "if a backslash marks the quotes inside, set corpus.quotes=backslash"
                                    : "if quotes in this file are only text, set corpus.quotes=none"));
}

/// Returns where the delimiter or line break after the cell is, or the text's size if it ends first.
std::size_t scan_cell(std::string_view text, std::size_t start, Dialect dialect, BadQuote bad_quote,
                      Cell& cell) {
  if (const std::size_t opening = skip_padding(text, start, dialect.delimiter);
      dialect.quotes != Quotes::kNone && text.substr(opening).starts_with('"')) {
    const auto [closing, end] = closing_of(text, opening + 1, dialect);
    if (end < text.size() ? ends_cell(text[end], dialect.delimiter) : bad_quote == BadQuote::kMayGoOn) {
      cell = {text.substr(opening + 1, closing - opening - 1), dialect.quotes};
      return end;
    }
    if (bad_quote == BadQuote::kRefuse)
      refuse_quote(text.substr(opening), text.substr(opening, end - opening), dialect.quotes);
  }
  std::size_t end = start;
  while (end < text.size() && !ends_cell(text[end], dialect.delimiter)) ++end;
  cell = {text.substr(start, end - start)};
  return end;
}

}  // namespace

std::string_view Cell::value(std::string& scratch) const {
  if (!quoted() || raw.find(quotes == Quotes::kDoubled ? '"' : '\\') == kNowhere) return trimmed(raw);
  scratch = quotes == Quotes::kDoubled ? replaced(raw, "\"\"", "\"")
                                       : replaced(replaced(raw, "\\\"", "\""), "\\\\", "\\");
  return trimmed(scratch);
}

bool Cell::empty() const { return trimmed(raw).empty(); }

bool Cell::missing() const {
  constexpr auto kMarks =
      std::to_array<std::string_view>({"NA", "<NA>", "NaN", "nan", "NULL", "\\N", "#N/A"});
  return !quoted() && std::ranges::count(kMarks, trimmed(raw)) != 0;
}

bool take_row(std::string_view& text, Dialect dialect, BadQuote bad_quote, std::vector<Cell>& cells) {
  cells.clear();
  for (std::size_t at = 0;; ++at) {
    Cell cell;
    at = scan_cell(text, at, dialect, bad_quote, cell);
    if (cells.size() <= kMaxColumns) cells.push_back(cell);
    if (at == text.size()) return false;
    if (text[at] == '\n') {
      text.remove_prefix(at + 1);
      return true;
    }
  }
}

std::size_t cut_rows(std::string_view text, Dialect dialect, std::size_t enough, bool complete) {
  std::size_t length = 0;
  for (std::size_t from = 0;;) {
    const std::size_t quote = text.find('"', from);
    const std::string_view before = text.substr(0, quote);
    if (before.size() >= enough) {
      if (const std::size_t line = before.find('\n', std::max(from, enough - 1)); line != kNowhere)
        return line + 1;
    }
    if (const std::size_t line = before.substr(from).rfind('\n'); line != kNowhere) length = from + line + 1;
    if (quote == kNowhere) return length;
    from = quote + 1;
    std::size_t start = quote;
    while (start > 0 && is_padding(text[start - 1], dialect.delimiter)) --start;
    if (start > 0 && !ends_cell(text[start - 1], dialect.delimiter)) continue;
    const std::size_t end = closing_of(text, quote + 1, dialect).next;
    if (end == text.size() && !complete) return length;
    if (end < text.size() && ends_cell(text[end], dialect.delimiter)) from = end;
  }
}

std::optional<std::size_t> find_row_start(std::string_view lines, Dialect dialect) {
  // The lines begin a row, or begin inside a quoted cell, which must then close properly.
  std::size_t if_outside = 0;
  std::size_t if_inside = closing_of(lines, 0, dialect).next;
  if (if_inside == lines.size()) return std::nullopt;
  if (!ends_cell(lines[if_inside], dialect.delimiter)) return if_outside;
  const auto advance = [&](std::size_t& at, std::size_t least) {
    at += cut_rows(lines.substr(at), dialect, least - at, false);
    return at >= least;
  };
  // Both readings go on until they agree.
  if (!advance(if_inside, if_inside + 1)) return std::nullopt;
  while (if_outside != if_inside) {
    if (!(if_outside < if_inside ? advance(if_outside, if_inside) : advance(if_inside, if_outside)))
      return std::nullopt;
  }
  return if_outside;
}

bool hides_rows(std::string_view row, Dialect dialect, std::size_t width) {
  if (row.find('\n') + 1 == row.size() || row.find("\"\"") != kNowhere) return false;
  // In prose a space follows a comma.
  const auto is_prose = [&](const Cell& cell) { return !cell.quoted() && cell.raw.starts_with(' '); };
  for (std::vector<Cell> cells; !row.empty();) {
    std::string_view line = row.substr(0, row.find('\n') + 1);
    row.remove_prefix(line.size());
    if (!take_row(line, dialect, BadQuote::kLiteral, cells) || cells.size() != width ||
        std::ranges::all_of(cells, &Cell::empty) ||
        (dialect.delimiter != '\t' && std::ranges::any_of(cells, is_prose))) {
      return false;
    }
  }
  return true;
}

}  // namespace lyre::corpus
