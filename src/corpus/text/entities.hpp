#pragma once

#include <string>
#include <string_view>

namespace lyre::corpus {

/// Decodes HTML's character references, also where they were escaped twice. A named one that is no part of
/// a word becomes a blank.
std::string without_entities(std::string_view text);

}  // namespace lyre::corpus
