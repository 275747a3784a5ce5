#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "comm/communicator.hpp"
#include "sampler/kernel.hpp"
#include "train/options.hpp"
#include "train/trainer.hpp"

namespace lyre {

struct PlacedKernel {
  std::unique_ptr<Kernel> kernel;
  Placement placement;
};

/// Chooses this rank's threads and device, and makes its kernel there. Collective; failures are agreed.
/// `keeps_table` says that the schedule will call Kernel::keep_table.
PlacedKernel place_kernel(Communicator& world, const Work& work, std::span<const Topic> start,
                          std::span<const std::uint64_t> frequencies, const TrainOptions& options,
                          bool keeps_table);

/// Says each distinct line once, after the ranks that gave it: "ranks 0-2, 5: ...". Empty lines are left out,
/// and a lone rank is not named.
std::vector<std::string> group_by_rank(const std::vector<std::string>& lines);

}  // namespace lyre
