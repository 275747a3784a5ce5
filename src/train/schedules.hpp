#pragma once

#include "train/row_steps.hpp"
#include "train/schedule.hpp"

// Each schedule's two halves: the batches that it cuts a rank's work into, and the loop over them.
// The plan has all but its batches. Steps is GibbsSteps or EmSteps.

namespace lyre {

template <typename Steps>
using MadeSchedule = std::unique_ptr<typename Steps::Interface>;

std::vector<Batch> rtt_batches(const SchedulePlan& plan, int rank);
template <typename Steps>
MadeSchedule<Steps> make_rtt_schedule(const typename Steps::Context& context, typename Steps::Start start);

std::vector<Batch> lgs_batches(const SchedulePlan& plan);
template <typename Steps>
MadeSchedule<Steps> make_lgs_schedule(const typename Steps::Context& context, typename Steps::Start start);

std::vector<Batch> allreduce_batches(const SchedulePlan& plan);
template <typename Steps>
MadeSchedule<Steps> make_allreduce_schedule(const typename Steps::Context& context,
                                            typename Steps::Start start);

}  // namespace lyre
