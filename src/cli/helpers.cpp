#include "cli/helpers.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "lyre/error.hpp"
#include "train/trainer.hpp"

namespace lyre {

void say(const Communicator& world, std::string_view line) {
  if (!world.is_root()) return;
  // One write keeps the line whole. A closed standard error is no reason to stop.
  const std::string text = fmt::format("{}\n", line);
  std::fwrite(text.data(), 1, text.size(), stderr);
}

void on_root(Communicator& world, const std::function<void()>& step) {
  world.agree([&] {
    if (world.is_root()) step();
  });
}

void print_result(std::string_view text) {
  if (text.empty()) return;
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw Error(fmt::format("cannot write to standard output: {}", std::strerror(errno)));
  }
}

Config agreed_config(Communicator& world, std::span<const std::string> arguments) {
  Config config;
  world.agree([&] { config = load_config(arguments); });
  return config;
}

int threads_alone(std::optional<int> stated) {
  Communicator alone = Communicator::alone();
  return choose_threads(alone, stated);
}

}  // namespace lyre
