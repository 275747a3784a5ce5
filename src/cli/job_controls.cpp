#include "cli/job_controls.hpp"

#include <atomic>
#include <csignal>

namespace lyre {
namespace {

std::atomic<bool> stop_was_signalled{false};
static_assert(std::atomic<bool>::is_always_lock_free, "a signal handler may take no lock");

void stop_on_signal(int signal, int flags = 0) {
  struct sigaction action{};
  action.sa_handler = [](int) { stop_was_signalled = true; };
  action.sa_flags = SA_RESTART | flags;
  sigaction(signal, &action, nullptr);
}

bool ignores_hang_ups() {
  struct sigaction action{};
  return sigaction(SIGHUP, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

}  // namespace

JobControls controls_by_signal(bool overwrite) {
  stop_on_signal(SIGUSR1);
  std::signal(SIGXFSZ, SIG_IGN);  // Then a limit on file size is an error of the write, like a full disk.
  // Under nohup, a pipe to tee may break with the terminal, and the run is still meant to go on.
  const bool outlives_terminal = ignores_hang_ups();
  if (outlives_terminal) {
    std::signal(SIGPIPE, SIG_IGN);
  } else {
    stop_on_signal(SIGPIPE);
  }
  return {.overwrite = overwrite,
          // Until then there is nothing to save, and these end the job at once.
          .on_start =
              [outlives_terminal] {
                if (!outlives_terminal) stop_on_signal(SIGHUP);
                stop_on_signal(SIGTERM);
                stop_on_signal(SIGINT, SA_RESETHAND);  // A second Ctrl-C does not wait.
              },
          .should_stop = [] { return stop_was_signalled.load(); }};
}

}  // namespace lyre
