#include "schedule/schedule_types.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lyre/error.hpp"
#include "schedule/stagger.hpp"

namespace lyre {

ScheduleType rtt_schedule();
ScheduleType lgs_schedule();
ScheduleType allreduce_schedule();

std::span<const ScheduleType> schedule_types() {
  static const std::vector<ScheduleType> types{rtt_schedule(), lgs_schedule(), allreduce_schedule()};
  return types;
}

const ScheduleType& schedule_type(std::string_view name) {
  const auto found = std::ranges::find(schedule_types(), name, &ScheduleType::name);
  if (found == schedule_types().end()) throw InputError(fmt::format("there is no schedule called {}", name));
  return *found;
}

ScheduleShape schedule_shape(const TrainOptions& options, int ranks, Updates updates) {
  // A lone rank's counts are never stale, so every schedule comes down to one pass over its slices.
  const ScheduleType& type = schedule_type(ranks == 1 ? "rtt" : options.schedule);
  const int phases = updates == Updates::kInPlace ? kPhases : 1;
  return {.type = &type,
          .rounds = ranks > 1 && updates == Updates::kInPlace ? options.rounds : 1,
          .phases = phases,
          .slices = type.copies_rows ? slices_for_phases(options.slices, phases)
                                     : static_cast<int>(options.slices)};
}

}  // namespace lyre
