#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "comm/communicator.hpp"
#include "core/options.hpp"
#include "sampler/em_kernel.hpp"
#include "sampler/kernel.hpp"

namespace lyre {

/// Where a job samples; the same on every rank.
struct Placement {
  int threads = 1;  ///< The most that any rank has.
  bool uses_gpu = false;
  std::vector<std::string> notes;     ///< What was chosen, a line each.
  std::vector<std::string> warnings;  ///< Such as threads bound to too few cores.
};

/// How many threads this rank runs: as stated, or its share of the cores that it may use. Collective.
int choose_threads(Communicator& world, std::optional<int> stated);

/// Whether any rank has a GPU that it may use. Collective; failures are agreed.
bool has_gpu(Communicator& world, DeviceChoice wanted);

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
