// The schedules by themselves, driving a kernel whose every move can be predicted.

#include "schedule/schedule.hpp"

#include <map>

#include "core/random.hpp"
#include "core/topic_tally.hpp"
#include "fixtures.hpp"
#include "models/lda/warm_up.hpp"
#include "support/catch.hpp"
#include "support/job.hpp"

using namespace lyre;
using namespace lyre::test;

namespace {

constexpr std::uint32_t kSteppedTopics = 11;

/// Moves each token that it is given to the next topic, and keeps a hash of all the counts that it has seen.
class SteppingKernel final : public Kernel {
 public:
  SteppingKernel(const Work& work, Assignments start) : work_(&work), topics_(std::move(start)) {}

  void begin_sweep(const Sweep& /*sweep*/) override { next_batch_ = 0; }

  void sample(std::size_t batch, CountRows& rows, TopicTotals& totals) override {
    CHECK(batch == next_batch_++);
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
      for (const std::size_t token : tokens_of[word]) step(token, tally, totals);
      tally.drain([&](Topic topic, Count count) { changes.push(topic, count); });
      changes.end_row();
    }
    rows = sum_rows(rows, changes);
  }

  [[nodiscard]] Assignments assignments() const override { return topics_; }
  [[nodiscard]] CountHistogram document_histogram() const override { throw std::logic_error("not needed"); }
  [[nodiscard]] std::string description() const override { return "stepping"; }

  std::uint64_t seen = 0;
  std::size_t most_rows = 0;
  std::size_t needless_rows = 0;
  bool lose_next_difference = false;

 private:
  void step(std::size_t token, TopicTally& changes, TopicTotals& totals) {
    const Topic from = topics_[token];
    const Topic to = topics_[token] = (from + 1) % work_->topics;
    --totals[from];
    ++totals[to];
    if (std::exchange(lose_next_difference, false)) return;
    changes.add(from, -1);
    changes.add(to, 1);
  }

  const Work* work_;
  Assignments topics_;
  std::size_t next_batch_ = 0;
};

struct SteppedRun {
  SteppedRun(const SmallCorpus& corpus, const TrainOptions& options, bool overlap = true)
      : corpus(&corpus),
        start(starting_assignments(options.init, corpus.shard, kSteppedTopics, 1)),
        plan(plan_schedule(job(), corpus.shard, corpus.frequencies, kSteppedTopics, options)),
        kernel(plan.work, start) {
    plan.overlap = overlap;
    schedule = make_schedule({.world = &job(), .plan = &plan, .kernel = &kernel}, start);
  }

  void sweep(int times) {
    for (int time = 0; time < times; ++time) {
      kernel.begin_sweep({});
      schedule->sweep();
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
};

}  // namespace

TEST_CASE("a schedule visits each token once and keeps exact counts", "[ranks]") {
  const std::vector<SmallCorpus> corpora{{job(), ragged_documents(30, 50), 50},
                                         {job(), {{0, 1, 2, 3, 1}}, 4},
                                         {job(), {{1}, {}, {1, 1}, {1}}, 2}};
  for (const TrainOptions& options : schedule_variants(DeviceChoice::kCpu)) {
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

TEST_CASE("a kernel sees the same counts with the overlap on and off", "[ranks]") {
  const SmallCorpus corpus(job(), ragged_documents(30, 50), 50);
  for (const TrainOptions& options : schedule_variants(DeviceChoice::kCpu)) {
    CAPTURE(describe(options));
    SteppedRun overlapped(corpus, options, true);
    overlapped.sweep(3);
    SteppedRun serial(corpus, options, false);
    serial.sweep(3);
    CHECK(overlapped.kernel.seen == serial.kernel.seen);
  }
}

TEST_CASE("the recount catches one lost difference", "[ranks]") {
  const SmallCorpus corpus(job(), ragged_documents(30, 50), 50);
  for (const TrainOptions& options : schedule_variants(DeviceChoice::kCpu)) {
    CAPTURE(describe(options));
    SteppedRun run(corpus, options);
    run.kernel.lose_next_difference = job().rank() == job().size() - 1;
    run.sweep(2);
    const DenseTable table = run.table();
    CHECK(table != run.recounted());
  }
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
