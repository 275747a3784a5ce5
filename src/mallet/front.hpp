#pragma once

#include <span>
#include <string>

#include "comm/communicator.hpp"

/// MALLET's command line, for the programs that wrap it. docs/mallet.md says where the two differ.
namespace lyre::mallet {

/// Runs `SUBCOMMAND --flag value ...`. Collective, with agreed errors.
void run(Communicator& world, std::span<const std::string> words);

}  // namespace lyre::mallet
