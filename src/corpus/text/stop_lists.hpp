#pragma once

#include <span>
#include <string_view>

namespace lyre::corpus {

/// A language's function words, with blanks between: a file of stop_lists/. An entry that begins or ends with
/// an apostrophe is a clitic, which is cut off the word that it leans on.
struct StopList {
  std::string_view language;  ///< ISO 639-1.
  std::string_view text;

  /// Version 1 of the preparation has only what comes before a blank line, so that part must never change.
  [[nodiscard]] std::string_view words(int version) const {
    return version == 1 ? text.substr(0, text.find("\n\n")) : text;
  }
};

std::span<const StopList> stop_lists();

}  // namespace lyre::corpus
