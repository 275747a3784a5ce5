#pragma once

#include <string>
#include <string_view>

namespace lyre::corpus {

/// Unicode's lower case and nothing more. Unlike folding, it keeps ß and ligatures.
std::string lowercased(std::string_view text);

}  // namespace lyre::corpus
