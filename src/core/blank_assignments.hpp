#pragma once

#include "core/types.hpp"

namespace lyre {

/// Topic 0 for so many tokens. The pages are brought in on all threads, since that is most of the time.
Assignments blank_assignments(std::size_t tokens, int threads);

}  // namespace lyre
