#include <fmt/format.h>

#include <limits>
#include <memory>

#include "analysis/sweep.hpp"
#include "cli/commands.hpp"
#include "cli/helpers.hpp"
#include "cli/job_controls.hpp"
#include "config/values.hpp"
#include "lyre/error.hpp"

namespace lyre {
namespace {

struct SweepArguments {
  SweepOptions sweep;
  std::string topics;
  std::string seeds;
  bool overwrite = false;
};

std::vector<std::uint64_t> listed_numbers(std::string_view option, const std::string& list,
                                          config::Whole range) {
  std::vector<std::uint64_t> numbers;
  if (list.empty()) return numbers;
  try {
    for (const std::string& item : config::Names{}.read({list})) numbers.push_back(range.read({item}));
  } catch (const config::Expected& expected) {
    throw InputError(
        fmt::format("{} must be a list with commas, each item {}, not '{}'", option, expected.what(), list));
  }
  return numbers;
}

int run_sweep(Communicator& world, SweepArguments arguments) {
  const JobControls controls = controls_by_signal(arguments.overwrite);
  world.agree([&] {
    arguments.sweep.topics = listed_numbers("--topics", arguments.topics, {1, kMaxTopics});
    arguments.sweep.seeds =
        listed_numbers("--seeds", arguments.seeds, {0, std::numeric_limits<std::uint64_t>::max()});
  });
  const std::optional<std::string> table = sweep_runs(world, arguments.sweep, controls);
  if (!table) return kExitStoppedEarly;
  on_root(world, [&] { print_result(*table); });
  return kExitDone;
}

}  // namespace

Command sweep_command() {
  auto arguments = std::make_shared<SweepArguments>();
  return {.name = "sweep",
          .summary = "Train with several numbers of topics and seeds, and tabulate the results",
          .example = "lyre sweep news.yaml --topics 20,50,100 --seeds 1,2,3 output=runs/sweep",
          .arguments =
              {{"SETTINGS", &arguments->sweep.settings, "[CONFIG.yaml] [key=value ...], as for train"},
               {"--topics", &arguments->topics, "Numbers of topics, with commas; by default model.topics"},
               {"--seeds", &arguments->seeds, "Seeds, with commas; by default train.seed and the next two"},
               {"--at-once", &arguments->sweep.at_once,
                "Runs to train at once; by default as many as is quickest"},
               {"--overwrite", &arguments->overwrite, "Start each run afresh"}},
          .run = [arguments](Communicator& world) { return run_sweep(world, *arguments); }};
}

}  // namespace lyre
