#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

/// Finding where JSON values end, without parsing them.
namespace lyre::corpus {

/// The length of the value at the start of `text`, or 0 if it does not end there.
std::size_t json_value_length(std::string_view text);

/// Takes blanks and commas off the front.
void skip_json_separators(std::string_view& text);

/// Of a list's items, or of values in a row: the length of those that another is seen to follow, or of the
/// first that have `enough` bytes.
std::size_t cut_json_values(std::string_view text, std::size_t enough = std::string_view::npos);

/// What follows the opening bracket, if the text begins as a list of objects, lists or strings does.
std::optional<std::string_view> json_list_items(std::string_view text);

}  // namespace lyre::corpus
