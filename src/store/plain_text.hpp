#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lyre {

/// Appends users' text as one cell of a tab-separated table. Backslashes, tabs, line breaks and other control
/// characters get backslash escapes. A cell that a spreadsheet would take for a formula or a quotation gets
/// an apostrophe in front, as does one that starts with an apostrophe, so that all of it can be undone.
void append_cell(std::string& row, std::string_view text);

/// Splits a row at its tabs, and undoes append_cell.
std::vector<std::string> read_cells(std::string_view row);

/// Appends a word to a list that is split at blanks: each blank or control character, in any script,
/// becomes an underscore, and so does an empty word.
void append_word(std::string& list, std::string_view word);

}  // namespace lyre
