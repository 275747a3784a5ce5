#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "core/string_table.hpp"
#include "core/types.hpp"
#include "corpus/text/preparation.hpp"

namespace lyre {

/// One line of words, as found in a vocabulary.
struct MatchedWords {
  std::string place;            ///< For messages.
  std::vector<WordId> known{};  ///< Rising.
  std::vector<std::string> unknown{};
};

/// Reads a list from each line of `file`, unless it is empty, and from each of `lines`. Blanks, commas and
/// semicolons part the words; blank lines and those that start with "# " are no lists. A word matches by its
/// spelling, or failing that in any case, or else as the preparation would spell or stem it.
std::vector<MatchedWords> match_word_lists(const std::filesystem::path& file,
                                           std::span<const std::string> lines, const StringTable& vocabulary,
                                           const Preparation& preparation);

}  // namespace lyre
