#pragma once

#include <vector>

#include "cli/command.hpp"

namespace lyre {

// Each is defined in NAME_command.cpp.
Command generate_command();

/// In the order of `lyre --help`.
inline std::vector<Command> all_commands() {
  return {
      generate_command(),
  };
}

}  // namespace lyre
