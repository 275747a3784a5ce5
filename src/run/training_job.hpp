#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "comm/communicator.hpp"
#include "config/config.hpp"
#include "run/progress.hpp"
#include "run/run_record.hpp"
#include "train/training_input.hpp"

namespace lyre {

struct JobControls {
  /// Start afresh, whatever the folder holds.
  bool overwrite = false;
  const Callbacks* listener = nullptr;
  /// Called when the input has proved good. From then on, there is work to lose.
  std::function<void()> on_start = [] {};
  /// Asked after each iteration. If it is true on any rank, the job writes a checkpoint and stops.
  std::function<bool()> should_stop = [] { return false; };
  /// Filled by the first job that is given it, so that later ones need not read it again.
  std::shared_ptr<std::optional<TrainingInput>> input = std::make_shared<std::optional<TrainingInput>>();
};

/// Starts, resumes or continues the run in config.output, and writes its files. Collective. Nothing in the
/// folder changes until the config, the corpus and the devices have all been accepted.
RunStatus train_run(Communicator& world, const Config& config, const JobControls& controls);

}  // namespace lyre
