#include <fmt/format.h>

#include <cstdio>
#include <new>
#include <optional>
#include <span>

#include "cli/command_line.hpp"
#include "cli/commands.hpp"
#include "cli/helpers.hpp"
#include "comm/launcher.hpp"
#include "lyre/error.hpp"
#include "mallet/front.hpp"

namespace {

/// MALLET's command line has a grammar of its own. It follows `lyre mallet`, or a link of that name or
/// lyre-mallet.
std::optional<std::vector<std::string>> words_for_mallet(std::span<char*> line) {
  if (line.empty()) return std::nullopt;
  const std::filesystem::path name = std::filesystem::path(line[0]).filename();
  const bool is_link = name == "lyre-mallet" || name == "mallet";
  if (!is_link && (line.size() < 2 || std::string_view(line[1]) != "mallet")) return std::nullopt;
  return std::vector<std::string>(line.begin() + (is_link ? 1 : 2), line.end());
}

/// MPI waits for every rank, and in an interactive shell the others never come. So help, bad usage and the
/// commands that one rank does are left to the first rank, and only the rest make `world` the whole job.
int run_request(lyre::Communicator& world, int argc, char** argv) {
  if (const auto words = words_for_mallet(std::span(argv, argc))) {
    world = lyre::Communicator::world();
    lyre::mallet::run(world, *words);
    return lyre::kExitDone;
  }
  const std::vector<lyre::Command> commands = lyre::all_commands();
  lyre::Request request;
  try {
    request = lyre::parse_command_line(commands, argc, argv);
  } catch (const lyre::InputError&) {
    // A failure here would have the launcher kill the first rank before it had said why.
    if (!lyre::is_first_rank()) return lyre::kExitDone;
    throw;
  }
  if (request.command != nullptr && request.command->needs_ranks()) {
    world = lyre::Communicator::world();
  } else if (!lyre::is_first_rank()) {
    return lyre::kExitDone;
  }
  lyre::print_result(request.text);
  return request.command == nullptr ? lyre::kExitDone : request.command->run(world);
}

int fail(lyre::Communicator& world, std::string_view message, int status) {
  if (world.size() == 1 || world.failure_agreed()) {
    lyre::say(world, fmt::format("lyre: {}", message));
    // The launcher kills the job when the first rank exits with an error, so the message must be out.
    world.barrier();
    return status;
  }
  std::fputs(fmt::format("lyre: rank {}: {}\n", world.rank(), message).c_str(), stderr);
  world.abort(status);
}

}  // namespace

int main(int argc, char** argv) {
  // Outside the try block: an exception that unwinds through the end of MPI hangs the job.
  lyre::Communicator world = lyre::Communicator::alone();
  try {
    return run_request(world, argc, argv);
  } catch (const lyre::InputError& error) {
    return fail(world, error.what(), lyre::kExitBadInput);
  } catch (const std::bad_alloc&) {
    return fail(world, "out of memory", lyre::kExitFailure);
  } catch (const std::exception& error) {
    return fail(world, error.what(), lyre::kExitFailure);
  }
}
