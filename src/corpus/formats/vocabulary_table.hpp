#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "core/string_table.hpp"

/// Vocabularies as R, pandas and spreadsheets save them.
namespace lyre::corpus {

/// What is known of a vocabulary before it is read.
struct VocabularyHints {
  std::optional<bool> header{};
  std::span<const std::uint64_t> sizes{};  ///< One of which its corpus declares it to have.
};

/// The words, if the text is a table with a header, or a column in quotes. Bad input is a ParseError.
std::optional<StringTable> words_of_table(std::string_view text, const VocabularyHints& hints);

/// Whether the first line of a list is a header. Where it may be one or a word, that is a ParseError.
bool list_has_header(std::string_view text, const VocabularyHints& hints);

}  // namespace lyre::corpus
