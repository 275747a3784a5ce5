#pragma once

#include <vector>

#include "schedule/load.hpp"
#include "schedule/schedule.hpp"

namespace lyre {

/// A rank's own slices, then those of the rank before it, and so on round the ring; once for each round.
std::vector<Batch> ring_batches(const SchedulePlan& plan, int rank);
/// Of a table that goes round in that order.
SamplingLoad ring_load(const SamplingLayout& job);

}  // namespace lyre
