#include <memory>

#include "cli/commands.hpp"
#include "cli/helpers.hpp"
#include "cli/job_controls.hpp"

namespace lyre {
namespace {

struct TrainArguments {
  std::vector<std::string> settings;
  bool overwrite = false;
};

int run_train(Communicator& world, const TrainArguments& arguments) {
  const JobControls controls = controls_by_signal(arguments.overwrite);
  const Config config = agreed_config(world, arguments.settings);
  world.agree([&] {
    require_setting(config.corpus.path, "corpus.path");
    require_setting(config.output, "output");
  });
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
