// Local-global synchronisation. Rows stay with their owners. For each batch a rank pulls copies of the rows
// that the round's documents use, samples, and pushes the differences. While one batch is sampled, the last
// one's differences go out and the next one's rows come in.

#include <optional>
#include <utility>

#include "comm/sync_global_with_local.hpp"
#include "comm/sync_local_with_global.hpp"
#include "train/schedules.hpp"
#include "train/shared_counts.hpp"

namespace lyre {
namespace {

class LgsSchedule final : public Schedule {
 public:
  LgsSchedule(const ScheduleContext& context, std::span<const Topic> start)
      : context_(context),
        table_(count_table(context, start)),
        totals_(*context.world, context.plan->work.topics, start),
        pushes_(table_.slices.size()) {
    for (const Batch& batch : context.plan->work.batches) {
      const auto slice = static_cast<int>(slice_of(routings_.size()));
      routings_.push_back(make_routing(*context.world, context.plan->partition, slice, batch.words));
    }
  }

  void sweep() override {
    const std::size_t slices = table_.slices.size();
    for (std::size_t batch = 0; batch < routings_.size(); ++batch) {
      CountRows rows = (next_pull_ ? std::move(*next_pull_) : pull(batch)).take();
      // A single slice cannot be fetched again until this batch's changes are in it.
      if (slices > 1) next_pull_ = pull((batch + 1) % routings_.size());

      const CountRows before = rows.clone();
      context_.kernel->sample(batch, rows, totals_.local());
      if (slice_of(batch) + 1 == slices) totals_.exchange();

      pushes_[slice_of(batch)] =
          sync_global_with_local(*context_.world, routings_[batch], sum_rows(rows, before, -1));
      if (!context_.plan->overlap) finish_push(slice_of(batch));
    }
    for (std::size_t slice = 0; slice < slices; ++slice) finish_push(slice);
  }

  void settle() override {
    if (next_pull_) next_pull_->wait();
  }

  [[nodiscard]] TopicTotals totals() const override { return totals_.exact(); }
  [[nodiscard]] std::uint64_t nonzeros() const override {
    std::uint64_t nonzeros = 0;
    for (const CountRows& rows : table_.slices) nonzeros += rows.nonzeros();
    return nonzeros;
  }
  void visit_owned_rows(const RowVisitor& visit) const override { table_.for_each_slice(visit); }

 private:
  [[nodiscard]] std::size_t slice_of(std::size_t batch) const { return batch % table_.slices.size(); }

  PendingRows<CountRows> pull(std::size_t batch) {
    finish_push(slice_of(batch));
    PendingRows pending =
        sync_local_with_global(*context_.world, routings_[batch], table_.slices[slice_of(batch)]);
    if (!context_.plan->overlap) pending.wait();
    return pending;
  }

  void finish_push(std::size_t slice) {
    if (auto pending = std::exchange(pushes_[slice], std::nullopt)) {
      std::move(*pending).add_to(table_.slices[slice]);
    }
  }

  ScheduleContext context_;
  DistributedTable<CountRows> table_;
  SharedTotals totals_;
  std::vector<Routing> routings_;                                 ///< For each batch.
  std::vector<std::optional<PendingChanges<CountRows>>> pushes_;  ///< For each slice.
  std::optional<PendingRows<CountRows>> next_pull_;
};

}  // namespace

std::vector<Batch> lgs_batches(const Work& work, const WordPartition& partition) {
  std::vector<Batch> batches;
  for (std::uint32_t round = 0; round < work.rounds; ++round) {
    std::vector<bool> used(work.vocabulary_size);
    for (std::size_t document = 0; document < work.shard->documents(); ++document) {
      if (work.round_of(document) != round) continue;
      for (const WordId word : work.shard->document(document)) used[word] = true;
    }
    for (int slice = 0; slice < partition.slices(); ++slice) {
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
