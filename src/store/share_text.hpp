#pragma once

#include <cstddef>

namespace lyre {

inline constexpr std::size_t kRoomForShare = 16;

/// Writes what printf's %g does, in a fraction of the time, and returns its end. It may use all the room.
char* write_share(char* out, double share);

}  // namespace lyre
