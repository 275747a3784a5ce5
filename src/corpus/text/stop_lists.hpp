#pragma once

#include <span>
#include <string_view>

namespace lyre::corpus {

/// A language's function words, with blanks between. An entry that begins or ends with an apostrophe is a
/// clitic, which is cut off the word that it leans on.
struct StopList {
  std::string_view language;  ///< ISO 639-1.
  std::string_view words;
};

std::span<const StopList> stop_lists();

}  // namespace lyre::corpus
