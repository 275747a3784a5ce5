// The baseline. Every rank holds the whole table, as the sum of each shift's counts. Once a shift has sampled
// a slice its sum is made anew and given to all, whether or not a row changed or is needed.

#include <array>
#include <optional>
#include <utility>

#include "comm/allreduce.hpp"
#include "comm/routing.hpp"
#include "train/schedules.hpp"
#include "train/shared_counts.hpp"
#include "train/shifts.hpp"

namespace lyre {
namespace {

class AllreduceSchedule final : public Schedule {
 public:
  AllreduceSchedule(const ScheduleContext& context, std::span<const Topic> start)
      : context_(context),
        totals_(context, start),
        shift_(shift_of(context.world->rank())),
        slices_(context.plan->partition.slices()),
        sums_(slices_) {
    const Work& work = context.plan->work;
    std::vector<std::span<const WordId>> word_lists(slices_);
    for (int batch = 0; batch < slices_; ++batch) {
      word_lists[slice_in_batch(batch, shift_, slices_)] = work.batches[batch].words;
    }
    own_ = count_word_topics(*work.shard, start, work.topics, work.vocabulary_size, word_lists);
    if (context.fixed != nullptr && context.world->is_root()) add_fixed_counts(word_lists);
    for (int slice = 0; slice < slices_; ++slice) {
      for (int shift = 0; shift < kShifts; ++shift) start_sum(slice, shift);
      finish_sums(slice);
    }
  }

  void sweep() override {
    for (std::size_t batch = 0; batch < context_.plan->work.batches.size(); ++batch) {
      for (int shift = 0; shift < kShifts; ++shift) finish_sums(slice_in_batch(batch, shift, slices_));
      for (int shift = 0; shift < kShifts; ++shift) {
        for (Sum& next : sums_[slice_in_batch(batch + 1, shift, slices_)]) {
          if (next.pending) next.pending->start_gathering();
        }
      }

      const int slice = slice_in_batch(batch, shift_, slices_);
      CountRows rows = sum_rows(sums_[slice][0].rows, sums_[slice][1].rows);
      const CountRows others = sum_rows(rows, own_[slice], -1);
      context_.kernel->sample(batch, rows, totals_.local());
      if ((batch + 1) % slices_ == 0) totals_.exchange();
      own_[slice] = sum_rows(rows, others, -1);

      for (int shift = 0; shift < kShifts; ++shift) start_sum(slice_in_batch(batch, shift, slices_), shift);
    }
    for (int slice = 0; slice < slices_; ++slice) finish_sums(slice);
  }

  [[nodiscard]] TopicTotals totals() const override { return totals_.exact(); }

  void visit_owned_rows(const RowVisitor& visit) const override {
    const WordPartition& partition = context_.plan->partition;
    const int rank = context_.world->rank();
    for (int slice = 0; slice < slices_; ++slice) {
      std::size_t first = 0;
      for (int owner = 0; owner < rank; ++owner) first += partition.words(owner, slice).size();
      const std::vector<WordId>& words = partition.words(rank, slice);
      CountRows owned(context_.plan->work.topics);
      for (std::size_t row = first; row < first + words.size(); ++row) {
        owned.append_sum(sums_[slice][0].rows, row, sums_[slice][1].rows, row);
      }
      visit(words, owned);
    }
  }

 private:
  /// One shift's counts for the slice_words() of one slice.
  struct Sum {
    CountRows rows{1};
    std::optional<PendingSum<CountRows>> pending;
  };

  void add_fixed_counts(std::span<const std::span<const WordId>> word_lists) {
    for (int slice = 0; slice < slices_; ++slice) {
      const std::vector<WordId> words(word_lists[slice].begin(), word_lists[slice].end());
      own_[slice] =
          sum_rows(own_[slice], pick_rows(context_.fixed->source(), own_[slice].topics(), {&words, 1})[0]);
    }
  }

  void start_sum(int slice, int shift) {
    const CountRows& own = own_[slice];
    sums_[slice].at(shift).pending = allreduce(
        *context_.world, shift == shift_ ? own.clone() : CountRows::zeros(own.topics(), own.rows()));
    if (!context_.plan->overlap) finish_sums(slice);
  }

  void finish_sums(int slice) {
    for (Sum& sum : sums_[slice]) {
      if (auto pending = std::exchange(sum.pending, std::nullopt)) sum.rows = std::move(*pending).take();
    }
  }

  ScheduleContext context_;
  SharedTotals totals_;
  int shift_;
  int slices_;
  std::vector<std::array<Sum, kShifts>> sums_;
  std::vector<CountRows> own_;  ///< This shard's counts, by slice.
};

}  // namespace

std::vector<Batch> allreduce_batches(const Work& work, const WordPartition& partition, int rank) {
  std::vector<Batch> batches;
  for (std::uint32_t round = 0; round < work.rounds; ++round) {
    for (int step = 0; step < partition.slices(); ++step) {
      const int slice = slice_in_batch(step, shift_of(rank), partition.slices());
      batches.push_back({.round = round, .words = slice_words(partition, slice)});
    }
  }
  return batches;
}

std::unique_ptr<Schedule> make_allreduce_schedule(const ScheduleContext& context,
                                                  std::span<const Topic> start) {
  return std::make_unique<AllreduceSchedule>(context, start);
}

}  // namespace lyre
