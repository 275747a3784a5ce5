// The schedules by themselves, driving a kernel whose every move can be predicted.

#include "schedule/schedule.hpp"

#include <chrono>
#include <map>
#include <thread>

#include "core/random.hpp"
#include "core/topic_tally.hpp"
#include "fixtures.hpp"
#include "models/lda/warm_up.hpp"
#include "schedule/schedule_types.hpp"
#include "support/catch.hpp"
#include "support/job.hpp"
#include "train/shares.hpp"

using namespace lyre;
using namespace lyre::test;

namespace {

constexpr std::uint32_t kSteppedTopics = 11;

/// Moves each token that it is given to the next topic, and keeps a hash of all the counts that it has seen.
class SteppingKernel final : public Kernel {
 public:
  SteppingKernel(const Work& work, Assignments start) : work_(&work), topics_(std::move(start)) {}

  void begin_sweep(const Sweep& /*sweep*/) override { sampled_.assign(work_->batches.size(), false); }

  /// With `can_stop`, it does half of a batch's words if time is up.
  std::optional<std::uint64_t> sample_part(std::size_t batch, CountRows& rows, TopicTotals& totals,
                                           const std::function<bool()>& time_is_up) override {
    if (!can_stop) return Kernel::sample_part(batch, rows, totals, time_is_up);
    const std::uint64_t before = moves;
    skips_odd_rows_ = time_is_up();
    sample(batch, rows, totals);
    skips_odd_rows_ = false;
    return moves - before;
  }

  void sample(std::size_t batch, CountRows& rows, TopicTotals& totals) override {
    CHECK_FALSE(sampled_.at(batch));
    CHECK((can_stop || batch == 0 || sampled_[batch - 1]));
    sampled_[batch] = true;
    if (delays.below(4) == 0)
      std::this_thread::sleep_for(std::chrono::microseconds(delays.below(longest_delay + 1)));
    const Batch& sampled = work_->batches.at(batch);
    REQUIRE(rows.rows() == sampled.words.size());
    for (const CountRows::Unit unit : rows.units()) seen = scramble(seen + unit);
    for (const std::int64_t total : totals) seen = scramble(seen + total);
    most_rows = std::max(most_rows, rows.rows());

    std::map<WordId, std::vector<std::size_t>> tokens_of;
    const Shard& shard = *work_->shard;
    for (std::size_t document = 0; document < shard.documents(); ++document) {
      if (work_->round_of(document) != sampled.round) continue;
      for (std::size_t token = shard.offsets[document]; token < shard.offsets[document + 1]; ++token) {
        tokens_of[shard.words[token]].push_back(token);
      }
    }
    CountRows changes(rows.topics());
    TopicTally tally(rows.topics());
    for (const WordId word : sampled.words) {
      if (tokens_of[word].empty()) ++needless_rows;
      if (skips_odd_rows_ && changes.rows() % 2 == 1) tokens_of[word].clear();
      for (const std::size_t token : tokens_of[word]) step(token, tally, totals);
      tally.drain([&](Topic topic, Count count) { changes.push(topic, count); });
      changes.end_row();
    }
    rows = sum_rows(rows, changes);
    // Its own tokens are in the rows that it is given, however stale those are.
    for (std::size_t row = 0; row < rows.rows(); ++row)
      rows.for_each(row, [&](Topic, Count count) { least_count = std::min(least_count, count); });
  }

  [[nodiscard]] Assignments assignments() const override { return topics_; }
  [[nodiscard]] CountHistogram document_histogram() const override { throw std::logic_error("not needed"); }
  [[nodiscard]] std::string description() const override { return "stepping"; }

  std::uint64_t seen = 0;
  std::size_t most_rows = 0;
  std::size_t needless_rows = 0;
  std::uint64_t moves = 0;
  Count least_count = 1;
  Count next_difference_times = 1;
  bool can_stop = false;
  std::uint64_t longest_delay = 0;  ///< In microseconds.
  Random delays{static_cast<std::uint64_t>(job().rank()), Purpose::kSampling};

 private:
  void step(std::size_t token, TopicTally& changes, TopicTotals& totals) {
    const Topic from = topics_[token];
    const Topic to = topics_[token] = (from + 1) % work_->topics;
    --totals[from];
    ++totals[to];
    ++moves;
    const Count times = std::exchange(next_difference_times, 1);
    changes.add(from, -times);
    changes.add(to, times);
  }

  const Work* work_;
  Assignments topics_;
  std::vector<bool> sampled_;
  bool skips_odd_rows_ = false;
};

struct SteppedRun {
  SteppedRun(const SmallCorpus& corpus, const TrainOptions& options, bool overlap = true,
             Broadcast broadcast = Broadcast::kNever)
      : corpus(&corpus),
        start(starting_assignments(options.init, corpus.shard, kSteppedTopics, 1)),
        plan(plan_schedule(job(), corpus.shard, corpus.frequencies, kSteppedTopics, options)),
        kernel(plan.work, start) {
    plan.overlap = overlap;
    plan.broadcast = broadcast;
    schedule = make_schedule({.world = &job(),
                              .plan = &plan,
                              .kernel = &kernel,
                              .begin_lap = [this](std::uint64_t) { kernel.begin_sweep({}); }},
                             start);
  }

  void sweep(int times) {
    for (int time = 0; time < times; ++time) {
      kernel.begin_sweep({});
      schedule->sweep();
      tokens_reported += schedule->last_sweep().tokens.value_or(corpus->shard.tokens());
    }
  }

  [[nodiscard]] DenseTable table() const {
    schedule->settle();
    return gather_table(job(), *corpus, kSteppedTopics,
                        [&](const RowVisitor& visit) { schedule->visit_owned_rows(visit); });
  }

  [[nodiscard]] DenseTable recounted() const {
    return recount(*corpus, gather_assignments(job(), kernel.assignments()), kSteppedTopics);
  }

  const SmallCorpus* corpus;
  Assignments start;
  SchedulePlan plan;
  SteppingKernel kernel;
  std::unique_ptr<Schedule> schedule;
  std::uint64_t tokens_reported = 0;
};

std::vector<TrainOptions> repeatable_variants() {
  std::vector<TrainOptions> variants = schedule_variants(DeviceChoice::kCpu);
  for (const std::uint32_t rounds : {1, 2}) {
    TrainOptions& nomad = variants.emplace_back();
    nomad.schedule = "nomad";
    nomad.rounds = rounds;
    nomad.slices = 1;
  }
  return variants;
}

std::vector<TrainOptions> all_variants() {
  std::vector<TrainOptions> variants = repeatable_variants();
  variants.emplace_back().schedule = "async";
  variants.emplace_back().timer = Timer{};
  variants.emplace_back().timer = Timer{1e-9};
  return variants;
}

}  // namespace

TEST_CASE("a schedule visits each token once and keeps exact counts", "[ranks]") {
  const std::vector<SmallCorpus> corpora{{job(), ragged_documents(30, 50), 50},
                                         {job(), {{0, 1, 2, 3, 1}}, 4},
                                         {job(), {{1}, {}, {1, 1}, {1}}, 2}};
  for (const TrainOptions& options : repeatable_variants()) {
    for (const SmallCorpus& corpus : corpora) {
      CAPTURE(describe(options), corpus.whole.documents());
      SteppedRun run(corpus, options);
      CHECK(run.table() == run.recounted());

      run.sweep(3);
      Assignments expected = run.start;
      for (Topic& topic : expected) topic = (topic + 3) % kSteppedTopics;
      CHECK(run.kernel.assignments() == expected);
      const DenseTable table = run.recounted();
      CHECK(run.schedule->totals() == column_sums(table));
      CHECK(job().allreduced(run.schedule->nonzeros()) == count_nonzeros(table));
      CHECK(run.table() == table);
    }
  }
}

TEST_CASE("a kernel sees the same counts with the overlap and the broadcast on and off", "[ranks]") {
  const SmallCorpus corpus(job(), ragged_documents(30, 50), 50);
  for (const TrainOptions& options : repeatable_variants()) {
    CAPTURE(describe(options));
    SteppedRun overlapped(corpus, options, true);
    overlapped.sweep(3);
    SteppedRun serial(corpus, options, false);
    serial.sweep(3);
    CHECK(overlapped.kernel.seen == serial.kernel.seen);
    if (options.schedule != "lgs") continue;
    for (const Broadcast choice : {Broadcast::kAlways, Broadcast::kIfQuicker}) {
      SteppedRun broadcast(corpus, options, true, choice);
      broadcast.sweep(3);
      CHECK(broadcast.kernel.seen == serial.kernel.seen);
      CHECK(broadcast.table() == broadcast.recounted());
    }
  }
}

TEST_CASE("after a flush the counts are exact, whichever rank was delayed", "[ranks]") {
  const std::vector<SmallCorpus> corpora{{job(), ragged_documents(30, 50), 50},
                                         {job(), {{1}, {}, {1, 1}, {0}}, 2}};
  for (const TrainOptions& options : all_variants()) {
    for (const bool can_stop : {true, false}) {
      const SmallCorpus& corpus = corpora[can_stop || options.schedule != "async" ? 0 : 1];
      if (!can_stop && !timing_steers(options, 2)) continue;
      CAPTURE(describe(options), can_stop);
      SteppedRun run(corpus, options);
      run.kernel.can_stop = can_stop;
      run.kernel.longest_delay = job().rank() == 1 ? 2000 : 100;
      for (const int sweeps : {1, 3}) {
        run.sweep(sweeps);
        const DenseTable table = run.table();
        CHECK(table == run.recounted());
        CHECK(run.schedule->totals() == column_sums(table));
      }
      CHECK(run.tokens_reported == run.kernel.moves);
      CHECK(run.kernel.least_count > 0);
    }
  }
}

TEST_CASE("the recount catches one lost or doubled difference", "[ranks]") {
  const SmallCorpus corpus(job(), ragged_documents(30, 50), 50);
  for (const TrainOptions& options : all_variants()) {
    for (const Count times : {0, 2}) {
      CAPTURE(describe(options), times);
      SteppedRun run(corpus, options);
      if (job().rank() == job().size() - 1) run.kernel.next_difference_times = times;
      run.sweep(1);
      const DenseTable table = run.table();
      CHECK(table != run.recounted());
    }
  }
}

TEST_CASE("shares follow the ranks' power, unless one has nearly all of it") {
  CHECK(shares_by_power({8, 8, 16}) == std::vector{0.25, 0.25, 0.5});
  CHECK(shares_by_power({16, 500}) == std::vector{0.0, 1.0});
  CHECK(shares_by_power({500, 24, 500})[1] == Approx(24.0 / 1024));
  // A GPU, a slow rank, a stalled one, and others that differ by noise.
  CHECK(slowed_powers({500, 8, 8, 8, 4, 8}, std::vector<double>{0, 25, 1, 100, 110, 100}) ==
        std::vector<double>{500, 2, 1, 8, 4, 8});
  CHECK(slowed_powers({8, 8}, std::vector<double>{90, 100}) == std::vector<double>{8, 8});
}

TEST_CASE("rtt holds one part of the rows, and lgs only those it needs", "[.peers]") {
  const SmallCorpus corpus(job(), ragged_documents(60, 300), 300);
  TrainOptions options;
  options.slices = 1;
  SteppedRun rtt(corpus, options);
  rtt.sweep(1);
  const auto words = static_cast<double>(300 - std::ranges::count(corpus.frequencies, 0));
  CHECK(static_cast<double>(rtt.kernel.most_rows) < 1.5 * words / job().size());

  options.schedule = "lgs";
  options.rounds = 3;
  SteppedRun lgs(corpus, options);
  lgs.sweep(1);
  CHECK(lgs.kernel.needless_rows == 0);
}
