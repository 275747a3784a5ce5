#pragma once

#include <memory>
#include <span>

#include "schedule/schedule.hpp"

namespace lyre {

/// Draws the chain of rtt, lgs or allreduce with the table on the cards. Null unless each rank has a GPU with
/// the room, and either all are on one host and can reach each other, or the schedule is rtt and MPI is
/// CUDA-aware. Collective.
std::unique_ptr<Schedule> make_card_to_card(const ScheduleContext& context, std::span<const Topic> start);

}  // namespace lyre
