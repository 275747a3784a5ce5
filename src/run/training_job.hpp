#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "comm/communicator.hpp"
#include "config/config.hpp"
#include "run/job_input.hpp"
#include "run/run_record.hpp"

namespace lyre {

struct JobControls {
  /// Start afresh, whatever the folder holds.
  bool overwrite = false;
  /// Write no checkpoint and no table of documents. Then only the first rank uses the folder.
  bool model_only = false;
  const ProgressListener* listener = nullptr;
  /// Called when the input has proved good. From then on, there is work to lose.
  std::function<void()> on_start = [] {};
  /// Asked after each iteration. If it is true on any rank, the job writes a checkpoint and stops.
  std::function<bool()> should_stop = [] { return false; };
  /// Filled by the first job that is given it, so that later ones need not read it again.
  std::shared_ptr<std::optional<JobInput>> input = std::make_shared<std::optional<JobInput>>();
};

/// Starts, resumes or continues the run in config.output, and writes its files. Collective. Nothing in the
/// folder changes until the config, the corpus and the devices have all been accepted.
RunStatus train_run(Communicator& world, const Config& config, const JobControls& controls);

}  // namespace lyre
