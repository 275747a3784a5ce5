#pragma once

#include <string_view>

namespace lyre::corpus {

/// What a file that begins so is, and what to do about it, if it is not text. Else nothing.
std::string_view binary_kind(std::string_view start);

}  // namespace lyre::corpus
