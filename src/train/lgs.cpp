// Local-global synchronisation. Rows stay with their owners. For each batch a rank pulls copies of the rows
// that the round's documents use, samples, and pushes the differences. While one batch is sampled, the last
// one's differences go out and the next one's rows come in.

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "comm/sync_global_with_local.hpp"
#include "comm/sync_local_with_global.hpp"
#include "train/schedules.hpp"
#include "train/shifts.hpp"

namespace lyre {
namespace {

template <typename Steps>
class LgsSchedule final : public Steps::Interface {
 public:
  using Rows = typename Steps::Rows;

  LgsSchedule(const typename Steps::Context& context, typename Steps::Start start)
      : context_(context),
        steps_(context, start),
        table_(steps_.owned_table(start)),
        shifts_(context.plan->shifts),
        shift_(context.plan->shift),
        slices_(context.plan->partition.slices()),
        routings_(context.plan->work.batches.size()),
        pushes_(slices_) {
    const std::vector<Batch>& batches = context.plan->work.batches;
    for (std::size_t batch = 0; batch < batches.size(); ++batch) {
      for (int shift = 0; shift < shifts_; ++shift) {
        const auto words = shift == shift_ ? std::span(batches[batch].words) : std::span<const WordId>();
        routings_[batch].at(shift) = make_routing(*context.world, context.plan->partition,
                                                  slice_in_batch(batch, shift, slices_), words);
      }
    }
  }

  void sweep() override {
    for (std::size_t batch = 0; batch < routings_.size(); ++batch) {
      Rows rows = (arriving_ ? std::move(*arriving_) : pull(batch)).take();
      // With one slice to a shift, the next rows are those that the other shift is about to change.
      if (slices_ > shifts_) arriving_ = pull((batch + 1) % routings_.size());

      Rows changes = steps_.changes(batch, std::move(rows));
      if ((batch + 1) % slices_ == 0) steps_.end_round();
      if (!steps_.only_reads()) push(batch, std::move(changes));
    }
    for (int slice = 0; slice < slices_; ++slice) finish_push(slice);
  }

  void settle() override {
    if (arriving_) arriving_->wait();
  }

  [[nodiscard]] typename Steps::Totals totals() const override { return steps_.totals(); }
  void visit_owned_rows(const SliceVisitor<Rows>& visit) const override { table_.for_each_slice(visit); }

 private:
  // As an owner a rank takes part in both shifts' pulls and pushes, with no local rows in the other's.

  PendingRows<Rows> pull(std::size_t batch) {
    std::vector<PendingRows<Rows>> pulls;
    for (int shift = 0; shift < shifts_; ++shift) {
      const int slice = slice_in_batch(batch, shift, slices_);
      finish_push(slice);
      pulls.push_back(
          sync_local_with_global(*context_.world, routings_[batch].at(shift), table_.slices[slice]));
      if (!context_.plan->overlap) pulls.back().wait();
    }
    return std::move(pulls[shift_]);
  }

  void push(std::size_t batch, Rows changes) {
    for (int shift = 0; shift < shifts_; ++shift) {
      const int slice = slice_in_batch(batch, shift, slices_);
      Rows sent(context_.plan->work.topics);
      if (shift == shift_) std::swap(sent, changes);
      pushes_[slice] = sync_global_with_local(*context_.world, routings_[batch].at(shift), std::move(sent));
      if (!context_.plan->overlap) finish_push(slice);
    }
  }

  void finish_push(int slice) {
    if (auto pending = std::exchange(pushes_[slice], std::nullopt)) {
      if constexpr (Steps::kRebuildsRows) std::ranges::fill(table_.slices[slice].floats(), 0.0F);
      std::move(*pending).add_to(table_.slices[slice]);
    }
  }

  typename Steps::Context context_;
  Steps steps_;
  DistributedTable<Rows> table_;
  int shifts_;
  int shift_;
  int slices_;
  std::vector<std::array<Routing, kShifts>> routings_;       ///< For each batch.
  std::vector<std::optional<PendingChanges<Rows>>> pushes_;  ///< For each slice.
  std::optional<PendingRows<Rows>> arriving_;
};

}  // namespace

std::vector<Batch> lgs_batches(const SchedulePlan& plan) {
  const Work& work = plan.work;
  const WordPartition& partition = plan.partition;
  std::vector<Batch> batches;
  for (std::uint32_t round = 0; round < work.rounds; ++round) {
    std::vector<bool> used(work.vocabulary_size);
    for (std::size_t document = 0; document < work.shard->documents(); ++document) {
      if (work.round_of(document) != round) continue;
      for (const WordId word : work.shard->document(document)) used[word] = true;
    }
    for (int step = 0; step < partition.slices(); ++step) {
      const int slice = slice_in_batch(step, plan.shift, partition.slices());
      std::vector<WordId> words = slice_words(partition, slice);
      std::erase_if(words, [&](WordId word) { return !used[word]; });
      words.shrink_to_fit();
      batches.push_back({.round = round, .words = std::move(words)});
    }
  }
  return batches;
}

template <typename Steps>
MadeSchedule<Steps> make_lgs_schedule(const typename Steps::Context& context, typename Steps::Start start) {
  return std::make_unique<LgsSchedule<Steps>>(context, start);
}

template MadeSchedule<GibbsSteps> make_lgs_schedule<GibbsSteps>(const ScheduleContext&, GibbsSteps::Start);
template MadeSchedule<EmSteps> make_lgs_schedule<EmSteps>(const EmContext&, EmSteps::Start);

}  // namespace lyre
