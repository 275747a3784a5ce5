#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "run/training_job.hpp"

namespace lyre {

struct SweepOptions {
  std::vector<std::string> settings;  ///< [CONFIG.yaml] [key=value ...]
  std::vector<std::uint64_t> topics;  ///< Empty: the config's.
  std::vector<std::uint64_t> seeds;   ///< Empty: the config's and the next two.
  std::size_t at_once = 0;            ///< Runs. 0: as many as is quickest.
  /// In place of the settings', for documents in memory.
  std::optional<CorpusOptions> corpus{};
};

/// Trains, resumes or passes over a run for each number of topics and each seed, on one reading of the
/// corpus. Returns the text of sweep.tsv on the first rank, and nothing if it was stopped. Collective.
std::optional<std::string> sweep_runs(Communicator& world, SweepOptions options, const JobControls& controls);

/// The runs in a sweep's folder, by topics and then by seed.
std::vector<std::filesystem::path> runs_of_sweep(const std::filesystem::path& folder);

}  // namespace lyre
