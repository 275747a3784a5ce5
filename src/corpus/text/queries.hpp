#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "core/string_table.hpp"
#include "core/types.hpp"
#include "corpus/text/preparation.hpp"

namespace lyre {

/// A short text, as found in a model's vocabulary.
struct QueryWords {
  std::vector<WordId> known;  ///< One for each token.
  std::vector<std::string> unknown;
};

/// Prepares each text as the model's corpus was. A corpus of counts had no preparation, and its words may be
/// spelled in any way: there, what stands between blanks is matched first, as it is or else in any case.
std::vector<QueryWords> match_queries(std::span<const std::string> texts, const StringTable& vocabulary,
                                      const Preparation& preparation);

/// The lines of a text file, blank ones too.
std::vector<std::string> read_queries(const std::filesystem::path& file);

}  // namespace lyre
