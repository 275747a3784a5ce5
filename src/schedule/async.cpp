// Yahoo! LDA's design. Each rank keeps copies of all the rows that it uses, and serves a share of the table.
// It samples its copies round and round, and a thread reconciles them with their owners meanwhile: changes go
// out after a block is sampled, and newer rows are asked for just before. Nobody waits for another's work.
//
// An iteration is the time in which the job samples as many tokens as the corpus has. At its end the ranks
// add up their topic totals, wherever each has come to, and transfers go on.

#include <algorithm>
#include <chrono>
#include <exception>
#include <utility>

#include "schedule/ring.hpp"
#include "schedule/row_reconciler.hpp"
#include "schedule/row_steps.hpp"
#include "schedule/schedule_types.hpp"

namespace lyre {
namespace {

/// A small block takes less time to sample than to fetch. This much waiting keeps its rows fresh, and is
/// nothing beside a large one.
constexpr std::chrono::milliseconds kPatienceForRows{10};
/// However small or quick a rank's shard is.
constexpr std::size_t kMostLapsInSweep = 4;

std::vector<Routing> route_all_slices(const ScheduleContext& context) {
  const WordPartition& partition = context.plan->partition;
  const int ranks = partition.ranks();
  std::vector<Routing> routings;
  for (int slice = 0; slice < partition.slices(); ++slice) {
    std::vector<WordId> words;
    for (int owner = 0; owner < ranks; ++owner) {
      const std::size_t step = (context.world->rank() + ranks - owner) % ranks;
      const std::vector<WordId>& used = context.plan->work.batches[(step * partition.slices()) + slice].words;
      words.insert(words.end(), used.begin(), used.end());
    }
    routings.push_back(make_routing(*context.world, partition, slice, words));
  }
  return routings;
}

class AsyncSchedule final : public Schedule {
 public:
  AsyncSchedule(const ScheduleContext& context, std::span<const Topic> start)
      : context_(context),
        totals_(context, start),
        job_tokens_(context.world->allreduced(static_cast<double>(start.size()))),
        batch_tokens_(tokens_in_batches(context.plan->work)),
        server_(make_server(context, start)),
        reconciler_(*context.world, server_, context.plan->partition.slices(), context.plan->timeout) {
    for (std::size_t batch = 0; batch < batch_tokens_.size(); ++batch) {
      copies_.emplace_back(context.plan->work.topics);
      if (batch_tokens_[batch] > 0) reconciler_.pull(block_of(batch));
    }
    reconciler_.drain();
  }
  AsyncSchedule(const AsyncSchedule&) = delete;
  AsyncSchedule& operator=(const AsyncSchedule&) = delete;
  AsyncSchedule(AsyncSchedule&&) = delete;
  AsyncSchedule& operator=(AsyncSchedule&&) = delete;

  /// No rank may stop serving while another still asks. After a failure of its own, the job is aborted.
  ~AsyncSchedule() override {
    if (std::uncaught_exceptions() > 0 && !context_.world->failure_agreed()) return;
    try {
      flush();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next exchange reports it.
    }
  }

  void sweep() override {
    started_ = Clock::now();
    waited_before_ = reconciler_.seconds_waited();
    sampled_ = visits_ = 0;
    if (seconds_for_sweep_ == 0) {
      visit_next([] { return false; });
      estimate_sweep();
    }
    const auto time_is_up = [&] { return elapsed() >= seconds_for_sweep_; };
    while (visits_ < kMostLapsInSweep * copies_.size() &&
           (sampled_ == 0 || !time_is_up() || (takes_whole_laps_ && next_ != 0))) {
      visit_next(time_is_up);
    }
    staleness_ = reconciler_.take_staleness();
    estimate_sweep();
    totals_.exchange();
  }

  void settle() override { flush(); }

  [[nodiscard]] TopicTotals totals() const override { return totals_.exact(); }
  [[nodiscard]] SweepReport last_sweep() const override {
    return {.tokens = sampled_,
            .staleness = staleness_,
            .nonzeros = nonzeros(),
            .seconds_waited = reconciler_.seconds_waited() - waited_before_};
  }
  void visit_owned_rows(const RowVisitor& visit) const override { server_.visit_rows(visit); }

 private:
  using Clock = std::chrono::steady_clock;

  static RowServer make_server(const ScheduleContext& context, std::span<const Topic> start) {
    DistributedTable<CountRows> table = count_table(context, start);
    return {std::move(table), route_all_slices(context)};
  }

  [[nodiscard]] double elapsed() const {
    return std::chrono::duration<double>(Clock::now() - started_).count();
  }

  [[nodiscard]] std::size_t block_of(std::size_t batch) const {
    const std::size_t ranks = context_.world->size();
    const std::size_t slices = context_.plan->partition.slices();
    return ((context_.world->rank() + ranks - (batch / slices)) % ranks * slices) + (batch % slices);
  }

  void visit_next(const std::function<bool()>& time_is_up) {
    if (visits_ > 0 && visits_ % copies_.size() == 0) context_.begin_lap(visits_ / copies_.size());
    ++visits_;
    const std::size_t batch = std::exchange(next_, (next_ + 1) % copies_.size());
    CountRows& rows = copies_[batch];
    reconciler_.refresh(block_of(batch), rows, kPatienceForRows);
    if (batch_tokens_[next_] > 0) reconciler_.pull(block_of(next_));

    const CountRows baseline = rows.clone();
    const std::optional<std::uint64_t> part =
        context_.kernel->sample_part(batch, rows, totals_.local(), time_is_up);
    takes_whole_laps_ = !part;
    const std::uint64_t draws = part.value_or(batch_tokens_[batch]);
    sampled_ += draws;
    if (draws > 0) reconciler_.push(block_of(batch), sum_rows(rows, baseline, -1, context_.threads), draws);
  }

  /// From the ranks' speeds in this sweep so far.
  void estimate_sweep() {
    const double tokens_per_second = context_.world->allreduced(static_cast<double>(sampled_) / elapsed());
    seconds_for_sweep_ = job_tokens_ / std::max(tokens_per_second, 1.0);
  }

  void flush() {
    reconciler_.drain();
    context_.world->barrier();
  }

  ScheduleContext context_;
  SharedTotals totals_;
  double job_tokens_;
  std::vector<std::uint64_t> batch_tokens_;
  RowServer server_;
  RowReconciler reconciler_;
  std::vector<CountRows> copies_;  ///< For each batch.
  std::size_t next_ = 0;
  bool takes_whole_laps_ = false;  ///< As a kernel must that cannot stop in a batch.
  double seconds_for_sweep_ = 0;

  // Of the last sweep.
  Clock::time_point started_;
  std::size_t visits_ = 0;
  std::uint64_t sampled_ = 0;
  double staleness_ = 0;
  double waited_before_ = 0;
};

/// Each rank starts at its own rows, so that even ranks seldom hold the same block at once.
std::vector<Batch> async_batches(const SchedulePlan& plan, int rank) {
  std::vector<bool> used(plan.work.vocabulary_size);
  for (const WordId word : plan.work.shard->words) used[word] = true;
  std::vector<Batch> batches = ring_batches(plan, rank);
  for (Batch& batch : batches) {
    std::erase_if(batch.words, [&](WordId word) { return !used[word]; });
    batch.words.shrink_to_fit();
  }
  return batches;
}

int async_slices(std::uint32_t depth, int ranks, int /*phases*/) {
  constexpr int kFewestOwners = 8;  // With fewer, each has more slices.
  return static_cast<int>(depth) * ((kFewestOwners + ranks - 1) / ranks);
}

SamplingLoad async_load(const SamplingLayout& job) {
  // Besides its copies: the next block, the baseline, the changes, and what it has been sent as an owner.
  constexpr double kBlocksInPassing = 8;
  const double blocks = job.ranks * job.slices;
  const TableSize used = job.tables.rows_used_by(1 / job.ranks, 0);
  const TableSize pulled = job.tables.rows_used_by(1 / job.ranks, 0.5);
  const double owned = job.whole.stored_bytes(job.whole.rows) / job.ranks;
  return {.bytes_held = owned + (sizeof(std::uint32_t) * used.rows) +
                        (used.stored_bytes(used.rows) * (1 + (kBlocksInPassing / blocks))),
          .bytes_sent =
              (job.ranks - 1) * (pulled.bytes + job.tables.changes(1 / job.ranks).bytes + (2 * used.rows)),
          .rows_in_round = used.rows,
          .batch = used.part(blocks)};
}

}  // namespace

ScheduleType async_schedule() {
  return {.name = "async",
          .has_rounds = false,
          .is_asynchronous = true,
          .slices = async_slices,
          .batches = async_batches,
          .for_sampling = make_with<AsyncSchedule, GibbsSteps>,
          .sampling_load = async_load};
}

}  // namespace lyre
