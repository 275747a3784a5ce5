#pragma once

#include "train/schedule.hpp"

// Each schedule's two halves: the batches that it cuts a rank's work into, and the loop over them.
// `work` has all but its batches.

namespace lyre {

std::vector<Batch> rtt_batches(const Work& work, const WordPartition& partition, int rank);
std::unique_ptr<Schedule> make_rtt_schedule(const ScheduleContext& context, std::span<const Topic> start);

std::vector<Batch> lgs_batches(const Work& work, const WordPartition& partition, int rank);
std::unique_ptr<Schedule> make_lgs_schedule(const ScheduleContext& context, std::span<const Topic> start);

std::vector<Batch> allreduce_batches(const Work& work, const WordPartition& partition, int rank);
std::unique_ptr<Schedule> make_allreduce_schedule(const ScheduleContext& context,
                                                  std::span<const Topic> start);

}  // namespace lyre
