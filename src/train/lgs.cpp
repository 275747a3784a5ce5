// Local-global synchronisation. Rows stay with their owners. For each batch a rank pulls copies of the rows
// that the round's documents use, samples, and pushes the differences. While one batch is sampled, the last
// one's differences go out and the next one's rows come in.

#include <array>
#include <optional>
#include <utility>

#include "comm/sync_global_with_local.hpp"
#include "comm/sync_local_with_global.hpp"
#include "train/schedules.hpp"
#include "train/shared_counts.hpp"
#include "train/shifts.hpp"

namespace lyre {
namespace {

class LgsSchedule final : public Schedule {
 public:
  LgsSchedule(const ScheduleContext& context, std::span<const Topic> start)
      : context_(context),
        table_(count_table(context, start)),
        totals_(context, start),
        shift_(shift_of(context.world->rank())),
        slices_(context.plan->partition.slices()),
        routings_(context.plan->work.batches.size()),
        pushes_(slices_) {
    const std::vector<Batch>& batches = context.plan->work.batches;
    for (std::size_t batch = 0; batch < batches.size(); ++batch) {
      for (int shift = 0; shift < kShifts; ++shift) {
        const auto words = shift == shift_ ? std::span(batches[batch].words) : std::span<const WordId>();
        routings_[batch].at(shift) = make_routing(*context.world, context.plan->partition,
                                                  slice_in_batch(batch, shift, slices_), words);
      }
    }
  }

  void sweep() override {
    for (std::size_t batch = 0; batch < routings_.size(); ++batch) {
      CountRows rows = (arriving_ ? std::move(*arriving_) : pull(batch)).take();
      // With one slice to a shift, the next rows are those that the other shift is about to change.
      if (slices_ > kShifts) arriving_ = pull((batch + 1) % routings_.size());

      const CountRows before = rows.clone();
      context_.kernel->sample(batch, rows, totals_.local());
      if ((batch + 1) % slices_ == 0) totals_.exchange();
      push(batch, sum_rows(rows, before, -1));
    }
    for (int slice = 0; slice < slices_; ++slice) finish_push(slice);
  }

  void settle() override {
    if (arriving_) arriving_->wait();
  }

  [[nodiscard]] TopicTotals totals() const override { return totals_.exact(); }
  void visit_owned_rows(const RowVisitor& visit) const override { table_.for_each_slice(visit); }

 private:
  // As an owner a rank takes part in both shifts' pulls and pushes, with no local rows in the other's.

  PendingRows<CountRows> pull(std::size_t batch) {
    std::vector<PendingRows<CountRows>> pulls;
    for (int shift = 0; shift < kShifts; ++shift) {
      const int slice = slice_in_batch(batch, shift, slices_);
      finish_push(slice);
      pulls.push_back(
          sync_local_with_global(*context_.world, routings_[batch].at(shift), table_.slices[slice]));
      if (!context_.plan->overlap) pulls.back().wait();
    }
    return std::move(pulls[shift_]);
  }

  void push(std::size_t batch, CountRows changes) {
    for (int shift = 0; shift < kShifts; ++shift) {
      const int slice = slice_in_batch(batch, shift, slices_);
      CountRows sent(context_.plan->work.topics);
      if (shift == shift_) std::swap(sent, changes);
      pushes_[slice] = sync_global_with_local(*context_.world, routings_[batch].at(shift), std::move(sent));
      if (!context_.plan->overlap) finish_push(slice);
    }
  }

  void finish_push(int slice) {
    if (auto pending = std::exchange(pushes_[slice], std::nullopt)) {
      std::move(*pending).add_to(table_.slices[slice]);
    }
  }

  ScheduleContext context_;
  DistributedTable<CountRows> table_;
  SharedTotals totals_;
  int shift_;
  int slices_;
  std::vector<std::array<Routing, kShifts>> routings_;            ///< For each batch.
  std::vector<std::optional<PendingChanges<CountRows>>> pushes_;  ///< For each slice.
  std::optional<PendingRows<CountRows>> arriving_;
};

}  // namespace

std::vector<Batch> lgs_batches(const Work& work, const WordPartition& partition, int rank) {
  std::vector<Batch> batches;
  for (std::uint32_t round = 0; round < work.rounds; ++round) {
    std::vector<bool> used(work.vocabulary_size);
    for (std::size_t document = 0; document < work.shard->documents(); ++document) {
      if (work.round_of(document) != round) continue;
      for (const WordId word : work.shard->document(document)) used[word] = true;
    }
    for (int step = 0; step < partition.slices(); ++step) {
      const int slice = slice_in_batch(step, shift_of(rank), partition.slices());
      std::vector<WordId> words = slice_words(partition, slice);
      std::erase_if(words, [&](WordId word) { return !used[word]; });
      words.shrink_to_fit();
      batches.push_back({.round = round, .words = std::move(words)});
    }
  }
  return batches;
}

std::unique_ptr<Schedule> make_lgs_schedule(const ScheduleContext& context, std::span<const Topic> start) {
  return std::make_unique<LgsSchedule>(context, start);
}

}  // namespace lyre
