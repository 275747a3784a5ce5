#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "comm/communicator.hpp"
#include "sampler/em_kernel.hpp"
#include "sampler/kernel.hpp"
#include "train/options.hpp"
#include "train/trainer.hpp"

namespace lyre {

template <typename AnyKernel>
struct Placed {
  std::unique_ptr<AnyKernel> kernel;
  Placement placement;
};

/// Chooses this rank's threads and device, and makes its kernel there. Collective; failures are agreed.
/// `keeps_table` says that the schedule will call Kernel::keep_table.
Placed<Kernel> place_kernel(Communicator& world, const Work& work, std::span<const Topic> start,
                            std::span<const std::uint64_t> frequencies, const TrainOptions& options,
                            bool keeps_table);
Placed<EmKernel> place_kernel(Communicator& world, const Work& work, ExpectedRows documents,
                              const TrainOptions& options);

/// Says each distinct line once, after the ranks that gave it: "ranks 0-2, 5: ...". Empty lines are left out,
/// and a lone rank is not named.
std::vector<std::string> group_by_rank(const std::vector<std::string>& lines);

}  // namespace lyre
