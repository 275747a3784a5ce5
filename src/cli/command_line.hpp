#pragma once

#include <span>
#include <string>

#include "cli/command.hpp"

namespace lyre {

/// What the command line asks for: a command to run, or else a text to print, such as the help.
struct Request {
  const Command* command = nullptr;
  std::string text;
};

/// Fills in the arguments of the command that is named. Bad usage is an InputError.
Request parse_command_line(std::span<const Command> commands, int argc, char** argv);

/// The version, and what this build can do.
std::string version_text();

}  // namespace lyre
