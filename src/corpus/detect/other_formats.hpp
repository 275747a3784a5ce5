#pragma once

#include <string_view>

namespace lyre::corpus {

/// A ParseError that says what to do, if the text is in a format that is known and not read. Such a file
/// would pass for lines of text. In a collection each file may be a document, so a web page is let through.
void refuse_other_format(std::string_view head, std::string_view ending, bool is_collection);

}  // namespace lyre::corpus
