#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "comm/communicator.hpp"

namespace lyre {

inline constexpr int kExitDone = 0;
inline constexpr int kExitFailure = 1;
inline constexpr int kExitBadInput = 2;
inline constexpr int kExitStoppedEarly = 75;

/// One argument of a command, and where its value goes. What is there beforehand is the default.
struct Argument {
  /// "--output" is an option and "RUN" is positional.
  std::string name;
  /// A bool is a flag. A positional vector takes all that is left; an option's takes one value a mention.
  std::variant<bool*, std::uint64_t*, double*, std::string*, std::filesystem::path*,
               std::vector<std::string>*>
      value;
  std::string help;
  bool required = false;
  std::vector<std::string> choices{};  ///< If any, the only values allowed.
};

/// A command of `lyre`. Its arguments point into state that `run` keeps alive:
///
///     Command topics_command() {
///       auto options = std::make_shared<TopicsOptions>();
///       return {.name = "topics", .summary = "...", .example = "lyre topics runs/kos",
///               .arguments = {{.name = "RUN", .value = &options->run, .help = "...", .required = true}},
///               .run = [options](Communicator& world) { ...; return kExitDone; }};
///     }
struct Command {
  std::string name;
  std::string summary;
  std::string example;
  std::vector<Argument> arguments;
  /// Called on every rank; returns the exit status. An exception out of Communicator::agree is said once
  /// and ends the job in good order. Any other is said by its rank, and aborts the job.
  std::function<int(Communicator&)> run;
  /// If there are any, one of them must be named next, and runs in this one's place.
  std::vector<Command> subcommands{};
  /// Asked once the arguments are read. If false, a job's first rank runs the command as a job of one, and no
  /// rank starts MPI.
  std::function<bool()> needs_ranks = [] { return true; };
};

}  // namespace lyre
