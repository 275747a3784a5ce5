#pragma once

#include <cstddef>
#include <span>

#include "run/training_job.hpp"

namespace lyre {

/// How many of these runs to train at once, each on an even share of the threads, so that all end soonest.
std::size_t quickest_runs_at_once(std::size_t runs, std::uint64_t tokens, std::size_t threads);

/// Trains runs that share their input, `at_once` at a time; 0 chooses. Returns false if it was stopped.
/// `controls` and `progress` are used on the calling thread only. Collective.
bool train_sweep(Communicator& world, std::span<const Config> runs, std::size_t at_once,
                 const JobControls& controls, Progress& progress);

}  // namespace lyre
