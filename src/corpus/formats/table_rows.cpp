#include "corpus/formats/table_rows.hpp"

#include "corpus/io/scan.hpp"
#include "corpus/limits.hpp"

namespace lyre::corpus {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

std::size_t skip_padding(std::string_view text, std::size_t at, char delimiter) {
  while (at < text.size() && is_blank(text[at]) && text[at] != delimiter && text[at] != '\n') ++at;
  return at;
}

std::size_t closing_quote(std::string_view text, std::size_t opening) {
  std::size_t at = text.find('"', opening + 1);
  while (at != kNowhere && at + 1 < text.size() && text[at + 1] == '"') at = text.find('"', at + 2);
  return at;
}

/// Returns where the delimiter or line break after the cell is, or the text's size if it ends first.
std::size_t scan_cell(std::string_view text, std::size_t start, char delimiter, BadQuote bad_quote,
                      Cell& cell) {
  const auto ends_cell = [&](std::size_t at) { return text[at] == delimiter || text[at] == '\n'; };
  if (const std::size_t opening = skip_padding(text, start, delimiter);
      text.substr(opening).starts_with('"')) {
    const std::size_t closing = closing_quote(text, opening);
    const std::size_t end = closing == kNowhere ? text.size() : skip_padding(text, closing + 1, delimiter);
    if (end < text.size() ? ends_cell(end) : bad_quote == BadQuote::kMayGoOn) {
      cell = {text.substr(opening + 1, closing - opening - 1), true};
      return end;
    }
    if (bad_quote == BadQuote::kRefuse) {
      throw ParseError(
          text.substr(opening),
          "the quote that opens a field here does not close it; a quote inside a field is doubled");
    }
  }
  std::size_t end = start;
  while (end < text.size() && !ends_cell(end)) ++end;
  cell = {text.substr(start, end - start), false};
  return end;
}

}  // namespace

std::string_view Cell::value(std::string& scratch) const {
  if (!quoted || raw.find('"') == kNowhere) return trimmed(raw);
  scratch = replaced(raw, "\"\"", "\"");
  return trimmed(scratch);
}

bool Cell::empty() const { return trimmed(raw).empty(); }

bool take_row(std::string_view& text, char delimiter, BadQuote bad_quote, std::vector<Cell>& cells) {
  cells.clear();
  for (std::size_t at = 0;; ++at) {
    Cell cell;
    at = scan_cell(text, at, delimiter, bad_quote, cell);
    if (cells.size() <= kMaxColumns) cells.push_back(cell);
    if (at == text.size()) return false;
    if (text[at] == '\n') {
      text.remove_prefix(at + 1);
      return true;
    }
  }
}

}  // namespace lyre::corpus
