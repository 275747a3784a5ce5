#include "schedule/schedule.hpp"

#include <utility>

#include "core/parallel_rows.hpp"
#include "schedule/card_to_card.hpp"
#include "schedule/schedule_types.hpp"

namespace lyre {
namespace {

/// A lone rank whose kernel keeps the table.
class ResidentSchedule final : public Schedule {
 public:
  ResidentSchedule(const Work& work, std::unique_ptr<ResidentTable> table)
      : work_(&work), table_(std::move(table)) {}

  void sweep() override { table_->sweep(); }
  [[nodiscard]] TopicTotals totals() const override { return table_->totals(); }
  [[nodiscard]] std::uint64_t nonzeros() const override { return table_->nonzeros(); }
  [[nodiscard]] CountHistogram owned_histogram(int /*threads*/) const override {
    return table_->word_histogram();
  }

  void visit_owned_rows(const RowVisitor& visit) const override {
    for (std::size_t batch = 0; batch < work_->batches.size(); ++batch) {
      visit(work_->batches[batch].words, table_->rows(batch));
    }
  }

 private:
  const Work* work_;
  std::unique_ptr<ResidentTable> table_;
};

class ResidentEmSchedule final : public EmSchedule {
 public:
  ResidentEmSchedule(const EmContext& context, ExpectedTotals totals, std::unique_ptr<ResidentRows> table)
      : context_(context), totals_(std::move(totals)), table_(std::move(table)) {}

  void sweep() override {
    ExpectedTotals next(totals_.size());
    table_->sweep(next);
    if (!context_.kernel->measures()) totals_ = std::move(next);
  }
  [[nodiscard]] ExpectedTotals totals() const override { return totals_; }

  void visit_owned_rows(const ExpectedRowVisitor& visit) const override {
    std::size_t index = 0;
    for (const Batch& batch : context_.plan->work.batches) visit(batch.words, table_->rows(index++));
  }

 private:
  EmContext context_;
  ExpectedTotals totals_;
  std::unique_ptr<ResidentRows> table_;
};

}  // namespace

CountHistogram Schedule::owned_histogram(int threads) const {
  CountHistogram histogram(static_cast<std::uint32_t>(totals().size()));
  visit_owned_rows(
      [&](std::span<const WordId> /*words*/, const CountRows& rows) { add_cells(histogram, rows, threads); });
  return histogram;
}

SchedulePlan plan_schedule(const Communicator& world, const Shard& shard,
                           std::span<const std::uint64_t> frequencies, std::uint32_t topics,
                           const TrainOptions& options, Updates updates) {
  const ScheduleShape shape = schedule_shape(options, world.size(), updates);
  SchedulePlan plan{.type = shape.type,
                    .partition = WordPartition(frequencies, world.size(), shape.slices),
                    .work = {.shard = &shard,
                             .topics = topics,
                             .vocabulary_size = frequencies.size(),
                             .rounds = shape.rounds,
                             .batches = {}},
                    .phases = shape.phases,
                    .phase = world.rank() % shape.phases,
                    .timer = world.size() > 1 ? options.timer : std::nullopt,
                    .timeout = options.timeout};
  // Of the ranks that sample a row together, half are ahead of any one in handing in their changes.
  if (updates == Updates::kInPlace) plan.staleness = shape.unseen_share / 2;
  // Shared memory has no link to spare, and a few ranks do not crowd one.
  constexpr int kFewestInBroadcast = 4;
  if (world.local_size() < world.size() && world.size() >= kFewestInBroadcast * shape.phases)
    plan.broadcast = Broadcast::kIfQuicker;
  plan.work.batches = shape.type->batches(plan, world.rank());
  return plan;
}

std::vector<std::uint64_t> tokens_in_batches(const Work& work) {
  std::vector<std::uint64_t> tokens(work.batches.size());
  std::vector<std::uint32_t> batch_of(work.vocabulary_size);
  for (std::uint32_t round = 0; round < work.rounds; ++round) {
    for (std::uint32_t batch = 0; batch < tokens.size(); ++batch) {
      if (work.batches[batch].round != round) continue;
      for (const WordId word : work.batches[batch].words) batch_of[word] = batch;
    }
    for (std::size_t document = round; document < work.shard->documents(); document += work.rounds) {
      for (const WordId word : work.shard->document(document)) ++tokens[batch_of[word]];
    }
  }
  return tokens;
}

std::unique_ptr<Schedule> make_schedule(const ScheduleContext& context, std::span<const Topic> start) {
  if (kernel_may_keep_table(*context.world, context.fixed != nullptr)) {
    if (std::unique_ptr<ResidentTable> table = context.kernel->keep_table()) {
      return std::make_unique<ResidentSchedule>(context.plan->work, std::move(table));
    }
  }
  if (std::unique_ptr<Schedule> schedule = make_card_to_card(context, start)) return schedule;
  return context.plan->type->for_sampling(context, start);
}

std::unique_ptr<EmSchedule> make_schedule(const EmContext& context, const EmTable& start) {
  if (std::unique_ptr<ResidentRows> table = context.kernel->keep_table(start.rows)) {
    return std::make_unique<ResidentEmSchedule>(context, start.totals, std::move(table));
  }
  return context.plan->type->for_em(context, start);
}

}  // namespace lyre
