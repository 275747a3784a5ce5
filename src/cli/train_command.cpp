#include <atomic>
#include <csignal>
#include <memory>

#include "cli/commands.hpp"
#include "cli/helpers.hpp"
#include "run/training_job.hpp"

namespace lyre {
namespace {

struct TrainArguments {
  std::vector<std::string> settings;
  bool overwrite = false;
};

std::atomic<bool> stop_was_signalled{false};
static_assert(std::atomic<bool>::is_always_lock_free, "a signal handler may take no lock");

void stop_on_signal(int signal, int flags = 0) {
  struct sigaction action{};
  action.sa_handler = [](int) { stop_was_signalled = true; };
  action.sa_flags = SA_RESTART | flags;
  sigaction(signal, &action, nullptr);
}

int run_train(Communicator& world, const TrainArguments& arguments) {
  stop_on_signal(SIGUSR1);
  std::signal(SIGXFSZ, SIG_IGN);  // Then a limit on file size is an error of the write, like a full disk.
  const Config config = agreed_config(world, arguments.settings);
  world.agree([&] {
    require_setting(config.corpus.path, "corpus.path");
    require_setting(config.output, "output");
  });
  const JobControls controls{.overwrite = arguments.overwrite,
                             // Until then there is nothing to save, and these two end the job at once.
                             .on_start =
                                 [] {
                                   stop_on_signal(SIGTERM);
                                   stop_on_signal(SIGINT, SA_RESETHAND);  // A second Ctrl-C does not wait.
                                 },
                             .should_stop = [] { return stop_was_signalled.load(); }};
  return train_run(world, config, controls) == RunStatus::kFinished ? kExitDone : kExitStoppedEarly;
}

}  // namespace

Command train_command() {
  auto arguments = std::make_shared<TrainArguments>();
  return {.name = "train",
          .summary = "Train a topic model, or resume or continue a run",
          .example = "lyre train corpus.path=docword.kos.txt.gz model.topics=64 output=runs/kos",
          .arguments = {{.name = "SETTINGS",
                         .value = &arguments->settings,
                         .help = "[CONFIG.yaml] [key=value ...]; each key=value overrides the file"},
                        {.name = "--overwrite",
                         .value = &arguments->overwrite,
                         .help = "Start afresh, and replace any run in the output folder"}},
          .run = [arguments](Communicator& world) { return run_train(world, *arguments); }};
}

}  // namespace lyre
