#include "lyre/version.hpp"

namespace lyre {

std::string_view version() { return LYRE_VERSION; }

}  // namespace lyre
