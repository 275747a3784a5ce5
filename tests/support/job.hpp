#pragma once

#include "comm/communicator.hpp"

namespace lyre::test {

inline constexpr double kJobTimeoutSeconds = 120;

/// The job that the test program runs in. A rank that leaves a case early fails the others, not hangs them.
inline Communicator& job() {
  static Communicator world = [] {
    Communicator joined = Communicator::world();
    joined.set_timeout(kJobTimeoutSeconds);
    return joined;
  }();
  return world;
}

}  // namespace lyre::test
