// Petuum's design. Rows do not wait for the rest of a slice: they go to the next rank in a stream of small
// messages, as soon as they are sampled, and make one lap. A rank starts with its own, and the iteration ends
// when all are home. A frequent word's row travels alone; rare words share a parcel, since a message for each
// would cost more than sampling it.
//
// A rank's queue never holds more parcels than it owns, and is first in, first out, so a seed repeats.

#include <algorithm>
#include <deque>
#include <utility>

#include "comm/rotate.hpp"
#include "schedule/ring.hpp"
#include "schedule/row_steps.hpp"
#include "schedule/schedule_types.hpp"

namespace lyre {
namespace {

class NomadSchedule final : public Schedule {
 public:
  NomadSchedule(const ScheduleContext& context, std::span<const Topic> start)
      : context_(context), steps_(context, start), table_(steps_.owned_table(start)) {}

  void sweep() override {
    const Work& work = context_.plan->work;
    const std::size_t batches_in_lap = work.batches.size() / work.rounds;
    for (std::size_t first = 0; first < work.batches.size(); first += batches_in_lap) {
      std::deque<PendingRows<CountRows>> queue;
      const auto next_arrival = [&] {
        CountRows rows = std::move(queue.front()).take();
        queue.pop_front();
        return rows;
      };
      for (std::size_t step = 0; step < batches_in_lap; ++step) {
        CountRows parcel = step < table_.slices.size() ? std::move(table_.slices[step]) : next_arrival();
        steps_.visit(first + step, parcel);
        queue.push_back(rotate(*context_.world, std::move(parcel)));
      }
      for (CountRows& parcel : table_.slices) parcel = next_arrival();
      steps_.end_round();
    }
  }

  [[nodiscard]] TopicTotals totals() const override { return steps_.totals(); }
  void visit_owned_rows(const RowVisitor& visit) const override { table_.for_each_slice(visit); }

 private:
  ScheduleContext context_;
  GibbsSteps steps_;
  DistributedTable<CountRows> table_;
};

/// More ranks cut the table finer by themselves.
int parcels_of_rank(std::uint32_t depth, int ranks, int /*phases*/) {
  return static_cast<int>(depth) * std::clamp(128 / ranks, 4, 32);
}

}  // namespace

ScheduleType nomad_schedule() {
  return {.name = "nomad",
          .slices = parcels_of_rank,
          .batches = ring_batches,
          .for_sampling = make_with<NomadSchedule, GibbsSteps>,
          .sampling_load = ring_load};
}

}  // namespace lyre
