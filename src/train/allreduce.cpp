// The baseline. Every rank holds the whole table, and after each round it is made anew as the sum of all the
// shards' counts, whether or not a row changed or is needed.

#include <optional>
#include <utility>

#include "comm/allreduce.hpp"
#include "comm/routing.hpp"
#include "train/schedules.hpp"
#include "train/shared_counts.hpp"

namespace lyre {
namespace {

class AllreduceSchedule final : public Schedule {
 public:
  AllreduceSchedule(const ScheduleContext& context, std::span<const Topic> start)
      : context_(context),
        totals_(*context.world, context.plan->work.topics, start),
        sums_(context.plan->partition.slices()) {
    const Work& work = context.plan->work;
    std::vector<std::span<const WordId>> word_lists(sums_.size());
    for (std::size_t slice = 0; slice < sums_.size(); ++slice) word_lists[slice] = work.batches[slice].words;
    own_ = count_word_topics(*work.shard, start, work.topics, work.vocabulary_size, word_lists);
    for (const CountRows& rows : own_) table_.push_back(allreduce(*context.world, rows.clone()).take());
  }

  void sweep() override {
    const std::size_t slices = table_.size();
    for (std::size_t batch = 0; batch < context_.plan->work.batches.size(); ++batch) {
      const std::size_t slice = batch % slices;
      finish_sum(slice);
      if (auto& next = sums_[(slice + 1) % slices]) next->start_gathering();

      const CountRows others = sum_rows(table_[slice], own_[slice], -1);
      context_.kernel->sample(batch, table_[slice], totals_.local());
      if (slice + 1 == slices) totals_.exchange();

      own_[slice] = sum_rows(table_[slice], others, -1);
      sums_[slice] = allreduce(*context_.world, own_[slice].clone());
      if (!context_.plan->overlap) finish_sum(slice);
    }
    for (std::size_t slice = 0; slice < slices; ++slice) finish_sum(slice);
  }

  [[nodiscard]] TopicTotals totals() const override { return totals_.exact(); }

  [[nodiscard]] std::uint64_t nonzeros() const override {
    std::uint64_t nonzeros = 0;
    for (const CountRows& rows : table_) nonzeros += context_.world->is_root() ? rows.nonzeros() : 0;
    return nonzeros;
  }

  void visit_owned_rows(const RowVisitor& visit) const override {
    const WordPartition& partition = context_.plan->partition;
    const int rank = context_.world->rank();
    for (int slice = 0; slice < partition.slices(); ++slice) {
      std::size_t first = 0;
      for (int owner = 0; owner < rank; ++owner) first += partition.words(owner, slice).size();
      const std::vector<WordId>& words = partition.words(rank, slice);
      CountRows owned(context_.plan->work.topics);
      owned.append(table_[slice], first, first + words.size());
      visit(words, owned);
    }
  }

 private:
  void finish_sum(std::size_t slice) {
    if (auto pending = std::exchange(sums_[slice], std::nullopt)) table_[slice] = std::move(*pending).take();
  }

  ScheduleContext context_;
  SharedTotals totals_;
  // By slice, each with the rows of slice_words().
  std::vector<std::optional<PendingSum<CountRows>>> sums_;
  std::vector<CountRows> table_;
  std::vector<CountRows> own_;  ///< This shard's share of the table.
};

}  // namespace

std::vector<Batch> allreduce_batches(const Work& work, const WordPartition& partition) {
  std::vector<Batch> batches;
  for (std::uint32_t round = 0; round < work.rounds; ++round) {
    for (int slice = 0; slice < partition.slices(); ++slice) {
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
