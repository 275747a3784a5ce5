#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "schedule/load.hpp"
#include "schedule/schedule.hpp"

namespace lyre {

/// All that the config, the plan and the trainer know of a schedule. Each has a file that fills one in, and a
/// line in schedule_types.cpp.
struct ScheduleType {
  std::string_view name;
  std::string_view alias{};                       ///< The paper's name for it, if it has another.
  std::vector<std::uint32_t> compared_rounds{1};  ///< `lyre plan` has a line for each.
  /// Ranks sample copies of the same rows in step, and so may be staggered: see stagger.hpp.
  bool copies_in_step = false;
  bool has_rounds = true;
  bool has_timer = false;
  bool is_asynchronous = false;

  /// Into how many slices it cuts a rank's part of the table, for a pipeline of this depth.
  int (*slices)(std::uint32_t depth, int ranks, int phases);
  /// Cuts a rank's work into batches. The plan has all but those.
  std::vector<Batch> (*batches)(const SchedulePlan& plan, int rank);
  std::unique_ptr<Schedule> (*for_sampling)(const ScheduleContext& context, std::span<const Topic> start);
  SamplingLoad (*sampling_load)(const SamplingLayout& job);
  /// These two are null if it cannot drive EM.
  std::unique_ptr<EmSchedule> (*for_em)(const EmContext& context, const EmTable& start) = nullptr;
  EmLoad (*em_load)(const EmLayout& job) = nullptr;
};

std::span<const ScheduleType> schedule_types();
/// Throws an InputError if there is none of this name.
const ScheduleType& schedule_type(std::string_view name);

/// Throws an InputError, whatever the number of ranks, for a pairing that the schedule does not support.
void check_schedule(const TrainOptions& options, Updates updates, std::string_view model);
/// Whether the draws depend on how long things take, so that a seed does not repeat.
bool timing_steers(const TrainOptions& options, int ranks);
/// Whether train.stagger is off, under a schedule that it bears on.
bool is_unstaggered(const TrainOptions& options);
/// Such as "lgs-4s" or "rtt+timer".
std::string schedule_label(std::string_view name, std::uint32_t rounds, bool timer, bool stagger);

/// How a job of some size cuts up an iteration.
struct ScheduleShape {
  const ScheduleType* type;
  std::uint32_t rounds;
  int phases;
  int slices;
  double pipelined_batches;  ///< In a round; 1 if nothing overlaps.
  double unseen_share;       ///< Of the corpus: what is sampled in step with a token, out of its sight.
};

ScheduleShape schedule_shape(const TrainOptions& options, int ranks, Updates updates);

/// For ScheduleType's two makers.
template <typename Made, typename Steps>
std::unique_ptr<typename Steps::Interface> make_with(const typename Steps::Context& context,
                                                     typename Steps::Start start) {
  return std::make_unique<Made>(context, start);
}

}  // namespace lyre
