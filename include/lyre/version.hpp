#pragma once

#include <string_view>

#include "lyre/export.hpp"

namespace lyre {

/// MAJOR.MINOR.PATCH of the library that is linked.
LYRE_EXPORT std::string_view version();

}  // namespace lyre
