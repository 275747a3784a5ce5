#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "comm/communicator.hpp"
#include "config/config.hpp"

namespace lyre {

/// Writes a line to standard error, once for the job.
void say(const Communicator& world, std::string_view line);

/// Runs `step` on the first rank alone. If it throws, every rank does.
void on_root(Communicator& world, const std::function<void()>& step);

/// Writes results to standard output; a full disk is an Error.
void print_result(std::string_view text);

/// The config that `[CONFIG.yaml] [key=value ...]` describes, with errors agreed among the ranks.
Config agreed_config(Communicator& world, std::span<const std::string> arguments);

/// The threads for work that one rank does by itself.
int threads_alone(std::optional<int> stated);

}  // namespace lyre
