#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "schedule/load.hpp"
#include "schedule/schedule.hpp"

namespace lyre {

/// All that the config, the plan and the trainer know of a schedule. Each has a file that fills one in, and a
/// line in schedule_types.cpp.
struct ScheduleType {
  std::string_view name;
  std::string_view alias;  ///< The paper's name for it, if it has another.
  /// Ranks sample copies of the same rows at once, and so are staggered: see stagger.hpp.
  bool copies_rows;
  std::vector<std::uint32_t> compared_rounds;  ///< `lyre plan` has a line for each.

  /// Cuts a rank's work into batches. The plan has all but those.
  std::vector<Batch> (*batches)(const SchedulePlan& plan, int rank);
  std::unique_ptr<Schedule> (*for_sampling)(const ScheduleContext& context, std::span<const Topic> start);
  SamplingLoad (*sampling_load)(const SamplingLayout& job);
  std::unique_ptr<EmSchedule> (*for_em)(const EmContext& context, const EmTable& start);
  EmLoad (*em_load)(const EmLayout& job);
};

std::span<const ScheduleType> schedule_types();
/// Throws an InputError if there is none of this name.
const ScheduleType& schedule_type(std::string_view name);

/// How a job of some size cuts up an iteration.
struct ScheduleShape {
  const ScheduleType* type;
  std::uint32_t rounds;
  int phases;
  int slices;
};

ScheduleShape schedule_shape(const TrainOptions& options, int ranks, Updates updates);

/// For ScheduleType's two makers.
template <typename Made, typename Steps>
std::unique_ptr<typename Steps::Interface> make_with(const typename Steps::Context& context,
                                                     typename Steps::Start start) {
  return std::make_unique<Made>(context, start);
}

}  // namespace lyre
