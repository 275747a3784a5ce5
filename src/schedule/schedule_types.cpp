#include "schedule/schedule_types.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lyre/error.hpp"
#include "schedule/stagger.hpp"

namespace lyre {

// NOLINTBEGIN(readability-redundant-declaration): so they are only in a unity batch
ScheduleType rtt_schedule();
ScheduleType lgs_schedule();
ScheduleType allreduce_schedule();
ScheduleType async_schedule();
ScheduleType nomad_schedule();
// NOLINTEND(readability-redundant-declaration)

std::span<const ScheduleType> schedule_types() {
  static const std::vector<ScheduleType> types{rtt_schedule(), lgs_schedule(), allreduce_schedule(),
                                               async_schedule(), nomad_schedule()};
  return types;
}

const ScheduleType& schedule_type(std::string_view name) {
  const auto found = std::ranges::find(schedule_types(), name, &ScheduleType::name);
  if (found == schedule_types().end()) throw InputError(fmt::format("there is no schedule called {}", name));
  return *found;
}

void check_schedule(const TrainOptions& options, Updates updates, std::string_view model) {
  const ScheduleType& type = schedule_type(options.schedule);
  if (updates == Updates::kNextIteration && type.for_em == nullptr) {
    throw InputError(fmt::format("train.schedule={} cannot train model.type={}; use rtt", type.name, model));
  }
  if (options.timer && updates == Updates::kNextIteration) {
    throw InputError(fmt::format(
        "train.timer cannot be used with model.type={}, which needs every token in every iteration", model));
  }
  if (options.timer && !type.has_timer) {
    throw InputError(fmt::format("train.timer cannot be used with train.schedule={}; use rtt", type.name));
  }
  if (options.rounds > 1 && !type.has_rounds) {
    throw InputError(fmt::format("train.schedule={} has no rounds; set train.rounds=1", type.name));
  }
}

bool timing_steers(const TrainOptions& options, int ranks) {
  return ranks > 1 && (options.timer || schedule_type(options.schedule).is_asynchronous);
}

bool is_unstaggered(const TrainOptions& options) {
  return !options.stagger && schedule_type(options.schedule).copies_in_step;
}

std::string schedule_label(std::string_view name, std::uint32_t rounds, bool timer, bool stagger) {
  return fmt::format("{}{}{}{}", name, rounds > 1 ? fmt::format("-{}s", rounds) : "", timer ? "+timer" : "",
                     stagger ? "" : "-unstaggered");
}

ScheduleShape schedule_shape(const TrainOptions& options, int ranks, Updates updates) {
  // A lone rank's counts are never stale, so every schedule comes down to one pass over its slices.
  const ScheduleType& type = schedule_type(ranks == 1 ? "rtt" : options.schedule);
  const bool in_place = updates == Updates::kInPlace;
  const int phases = in_place && options.stagger && type.copies_in_step ? kPhases : 1;
  const std::uint32_t rounds = ranks > 1 && in_place ? options.rounds : 1;
  const double in_step = type.copies_in_step ? std::max(0.0, (1.0 / phases) - (1.0 / ranks)) : 0;
  const int slices = type.slices(options.slices, ranks, phases);
  const int batches = type.copies_in_step ? slices / phases : ranks * slices;
  return {.type = &type,
          .rounds = rounds,
          .phases = phases,
          .slices = slices,
          .pipelined_batches = static_cast<double>(slices > phases ? batches : 1),
          .unseen_share = in_step / rounds};
}

}  // namespace lyre
