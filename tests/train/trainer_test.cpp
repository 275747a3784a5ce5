#include "train/trainer.hpp"

#include <algorithm>
#include <cmath>

#include "cuda/cuda_kernel.hpp"
#include "fixtures.hpp"
#include "lyre/error.hpp"
#include "models/lda/learned_priors.hpp"
#include "models/lda/warm_up.hpp"
#include "support/catch.hpp"
#include "support/gpu.hpp"
#include "support/job.hpp"

using namespace lyre;
using namespace lyre::test;

namespace {

ModelOptions fixed_model(std::uint32_t topics, double alpha = 0.1, double beta = 0.05) {
  return {.topics = topics, .alpha = std::vector(topics, alpha), .beta = beta};
}

TrainOptions one_thread(const char* schedule, DeviceChoice device = DeviceChoice::kCpu) {
  TrainOptions options;
  options.schedule = schedule;
  options.device = device;
  options.threads = 1;
  return options;
}

/// Evaluates the last step only.
IterationReport run_steps(Trainer& trainer, int steps) {
  for (int step = 1; step < steps; ++step) trainer.step(false);
  return trainer.step(true);
}

DenseTable table_of(Trainer& trainer, const SmallCorpus& corpus) {
  return gather_table(job(), corpus, trainer.priors().topics(),
                      [&](const RowVisitor& visit) { trainer.visit_owned_rows(visit); });
}

/// The definition, cell by cell.
double dense_log_likelihood(const SmallCorpus& corpus, const Assignments& all, const Priors& priors) {
  const auto gain = [](double prior, auto count) {
    return count == 0 ? 0 : std::lgamma(prior + static_cast<double>(count)) - std::lgamma(prior);
  };
  double sum = 0;
  for (std::size_t document = 0; document < corpus.whole.documents(); ++document) {
    const auto topics = std::span(all).subspan(corpus.whole.offsets[document], corpus.whole.length(document));
    std::vector<int> counts(priors.topics());
    for (const Topic topic : topics) ++counts[topic];
    for (std::size_t topic = 0; topic < counts.size(); ++topic)
      sum += gain(priors.alpha[topic], counts[topic]);
    sum -= gain(priors.alpha_sum(), topics.size());
  }
  const DenseTable table = recount(corpus, all, priors.topics());
  for (const auto& row : table) {
    for (const std::int64_t count : row) sum += gain(priors.beta, count);
  }
  for (const auto total : column_sums(table))
    sum -= gain(static_cast<double>(table.size()) * priors.beta, total);
  return sum / static_cast<double>(all.size());
}

void check_against_recount(const SmallCorpus& corpus, std::uint32_t topics, const TrainOptions& options) {
  CAPTURE(describe(options), corpus.whole.documents(), topics);
  Trainer trainer(job(), corpus.shard, corpus.frequencies, fixed_model(topics), options);
  const IterationReport report = run_steps(trainer, 2);
  const Assignments all = gather_assignments(job(), assignments_of(trainer.state()));
  const DenseTable table = recount(corpus, all, topics);
  CHECK(all.size() == corpus.whole.tokens());
  CHECK((table_of(trainer, corpus) == table));
  CHECK(std::ranges::equal(trainer.totals(), column_sums(table)));
  CHECK(report.model_nonzeros == count_nonzeros(table));
  CHECK(report.likelihood.value_or(Likelihood{}).per_token ==
        Approx(dense_log_likelihood(corpus, all, trainer.priors())).epsilon(1e-9).margin(1e-9));
}

void check_counts(DeviceChoice device) {
  const SmallCorpus ragged(job(), ragged_documents(40, 60), 60);
  const SmallCorpus one_document(job(), {{0, 1, 2, 1}}, 3);
  const SmallCorpus one_word(job(), {{}, {1}, {}, {1, 1}, {1}, {}}, 2);
  for (const TrainOptions& options : schedule_variants(device)) {
    check_against_recount(ragged, 9, options);
    check_against_recount(one_document, 100, options);
    check_against_recount(one_word, 1, options);
  }
}

void check_extremes(DeviceChoice device) {
  const SmallCorpus repetitive(job(), {{1, 2}, std::vector<WordId>(300'000, 0), {0, 2}}, 3);
  const SmallCorpus tiny(job(), {{0, 1}, {1}}, 2);
  for (const char* const schedule : {"rtt", "lgs", "allreduce"}) {
    check_against_recount(repetitive, 2, one_thread(schedule, device));
    check_against_recount(tiny, kMaxTopics, one_thread(schedule, device));
  }
}

/// The chain starts shortly before the priors are first learned, so that they are part of what must repeat.
void check_repeats(DeviceChoice device) {
  const SmallCorpus corpus(job(), ragged_documents(40, 60), 60);
  const ModelOptions model{.topics = 9, .alpha = {}, .beta = {}};
  for (TrainOptions options : schedule_variants(device)) {
    CAPTURE(describe(options));
    ChainState start = Trainer(job(), corpus.shard, corpus.frequencies, model, options).state();
    start.iteration = 47;
    const auto go_on = [&](const ChainState& from, int steps, bool evaluate) {
      Trainer trainer(job(), corpus.shard, corpus.frequencies, model, options, from);
      for (int step = 0; step < steps; ++step) trainer.step(evaluate);
      return trainer.state();
    };
    const ChainState unbroken = go_on(start, 5, false);
    CHECK(unbroken.iteration == 52);
    CHECK_FALSE(unbroken.priors == start.priors);
    for (const ChainState& other : {go_on(start, 5, false), go_on(start, 5, true),
                                    go_on(go_on(go_on(start, 1, false), 2, true), 2, false)}) {
      CHECK(assignments_of(other) == assignments_of(unbroken));
      CHECK(other.priors == unbroken.priors);
    }
    ++options.seed;
    CHECK(assignments_of(go_on(start, 5, false)) != assignments_of(unbroken));
  }
}

/// The total variation from the planted topic that is worst matched to its nearest learned one.
double worst_topic_distance(const Planted& planted, const DenseTable& table) {
  const TopicTotals totals = column_sums(table);
  double worst = 0;
  for (const std::vector<double>& wanted : planted.topics) {
    double nearest = 1;
    for (std::size_t topic = 0; topic < totals.size(); ++topic) {
      double distance = 0;
      for (std::size_t word = 0; word < table.size(); ++word) {
        const double share = static_cast<double>(table[word][topic]) / static_cast<double>(totals[topic] + 1);
        distance += std::abs(share - wanted[word]) / 2;
      }
      nearest = std::min(nearest, distance);
    }
    worst = std::max(worst, nearest);
  }
  return worst;
}

/// A right sampler ends as likely as the assignments that made the corpus, and no likelier. Over 40 seeds on
/// 1 and 5 ranks, the distance was 0.043 to 0.052 and the likelihood within 0.014. Every seed must pass.
void check_recovery(DeviceChoice device) {
  const Priors truth{.alpha = std::vector(4, 0.2), .beta = 0.05};
  const Planted planted(truth, 200, 300, 50);
  const SmallCorpus corpus(job(), planted.documents, 200);
  const double planted_likelihood = dense_log_likelihood(corpus, planted.assignments, truth);
  std::uint64_t seed = 0;
  for (const char* const schedule : {"rtt", "lgs", "allreduce"}) {
    TrainOptions options = one_thread(schedule, device);
    options.seed = ++seed;
    CAPTURE(describe(options));
    Trainer trainer(job(), corpus.shard, corpus.frequencies, fixed_model(4, 0.2, 0.05), options);
    const double likelihood = run_steps(trainer, 120).likelihood.value_or(Likelihood{}).per_token;
    CHECK(worst_topic_distance(planted, table_of(trainer, corpus)) < 0.06);
    CHECK(likelihood == Approx(planted_likelihood).margin(0.025));
  }
}

}  // namespace

TEST_CASE("counts and likelihood equal a recount", "[ranks]") { check_counts(DeviceChoice::kCpu); }
TEST_CASE("huge counts and the most topics work", "[ranks]") { check_extremes(DeviceChoice::kCpu); }
TEST_CASE("a chain repeats, however it is evaluated or resumed", "[ranks]") {
  check_repeats(DeviceChoice::kCpu);
}
TEST_CASE("planted topics are recovered", "[ranks]") { check_recovery(DeviceChoice::kCpu); }

TEST_CASE("the schedules drive a GPU", "[.gpu]") {
  require_gpu();
  check_counts(DeviceChoice::kCuda);
  check_extremes(DeviceChoice::kCuda);
  check_repeats(DeviceChoice::kCuda);
  check_recovery(DeviceChoice::kCuda);
}

TEST_CASE("ranks with and without a GPU share a job", "[.gpu]") {
  require_gpu();
  const SmallCorpus corpus(job(), ragged_documents(40, 60), 60);
  for (TrainOptions options : schedule_variants(DeviceChoice::kAuto)) {
    if (job().is_root()) options.device_memory = 1;  // Nothing fits, so this rank falls back to the CPU.
    check_against_recount(corpus, 9, options);
    const Trainer trainer(job(), corpus.shard, corpus.frequencies, fixed_model(9), options);
    CHECK(trainer.placement().uses_gpu == (job().size() > 1));
    CHECK(trainer.placement().notes.front().find("no GPU") != std::string::npos);
  }
}

TEST_CASE("cuda without a GPU is refused, and auto says what it chose", "[ranks]") {
  const SmallCorpus corpus(job(), ragged_documents(40, 60), 60);
  const auto place = [&](DeviceChoice device) {
    const TrainOptions options = one_thread("rtt", device);
    return Trainer(job(), corpus.shard, corpus.frequencies, fixed_model(9), options).placement();
  };
  const bool has_gpu = !survey_gpus().gpus.empty();
  CHECK(place(DeviceChoice::kAuto).uses_gpu == has_gpu);
  CHECK_FALSE(place(DeviceChoice::kCpu).uses_gpu);
  CHECK(place(DeviceChoice::kCpu).notes.at(0).find("CPU") != std::string::npos);
  if (!has_gpu) CHECK_THROWS_AS(place(DeviceChoice::kCuda), InputError);
}

TEST_CASE("what one rank cannot train is refused on all", "[ranks]") {
  const SmallCorpus corpus(job(), ragged_documents(40, 60), 60);
  const TrainOptions options = one_thread("rtt");
  const auto make = [&](const ModelOptions& model, std::optional<ChainState> state = {}) {
    return Trainer(job(), corpus.shard, corpus.frequencies, model, options, std::move(state)).state();
  };
  CHECK_THROWS_AS(make(fixed_model(0)), InputError);
  CHECK_THROWS_AS(make(fixed_model(3, 0)), InputError);
  CHECK_THROWS_AS(make(fixed_model(3, 0.1, NAN)), InputError);
  ChainState state = make(fixed_model(3));
  CHECK_THROWS_AS(make(fixed_model(4), state), InputError);
  Assignments assignments = assignments_of(state);
  if (job().rank() == job().size() - 1) assignments.back() = 3;
  state.documents = std::make_shared<LdaState>(assignments);
  CHECK_THROWS_AS(make(fixed_model(3), state), InputError);
  const SmallCorpus empty(job(), {{}, {}}, 5);
  CHECK_THROWS_AS(Trainer(job(), empty.shard, empty.frequencies, fixed_model(3), options), InputError);
}

TEST_CASE("the start does not depend on the number of ranks", "[ranks]") {
  const SmallCorpus corpus(job(), ragged_documents(40, 60), 60);
  for (const InitChoice init : {InitChoice::kAuto, InitChoice::kUniform}) {
    const Assignments all = gather_assignments(job(), starting_assignments(init, corpus.shard, 9, 1));
    CHECK(all == starting_assignments(init, corpus.whole, 9, 1));
    CHECK(all != starting_assignments(init, corpus.whole, 9, 2));
  }
}

TEST_CASE("the warm-up only ever raises beta, and ends at the stated priors") {
  const Priors stated{.alpha = {0.1, 0.3}, .beta = 0.01};
  Priors previous = sweep_priors(InitChoice::kAuto, 1, stated, 200);
  CHECK(previous.beta == Approx(0.3));
  CHECK(sweep_priors(InitChoice::kAuto, 1, stated, 1).beta == Approx(0.1));
  for (std::uint64_t iteration = 2; iteration <= kWarmUpIterations + 1; ++iteration) {
    const Priors eased = sweep_priors(InitChoice::kAuto, iteration, stated, 200);
    CHECK(eased.beta < previous.beta);
    CHECK(eased.alpha == stated.alpha);
    previous = eased;
  }
  CHECK(previous == stated);
  CHECK(sweep_priors(InitChoice::kUniform, 1, stated, 200) == stated);
  CHECK(sweep_priors(InitChoice::kAuto, 1, stated, 0.02) == stated);
}

TEST_CASE("the report counts time and bytes", "[ranks]") {
  const Planted planted({.alpha = std::vector(20, 0.05), .beta = 0.05}, 1000, 300, 100);
  const SmallCorpus corpus(job(), planted.documents, 1000);
  std::vector<IterationReport> reports;
  for (const char* const schedule : {"rtt", "lgs", "allreduce"}) {
    Trainer trainer(job(), corpus.shard, corpus.frequencies, fixed_model(100), one_thread(schedule));
    const IterationReport before = run_steps(trainer, 20);
    const IterationReport report = reports.emplace_back(trainer.step(false));
    const double seconds = report.train_seconds - before.train_seconds;
    CHECK(report.iteration == 21);
    CHECK_FALSE(report.likelihood.has_value());
    CHECK(report.tokens_per_second * seconds == Approx(30'000));
    CHECK(report.compute_seconds + report.wait_seconds >= seconds * 0.999);
    CHECK((report.bytes_sent == 0) == (job().size() == 1));
    // An evaluation brings the last slice home early, which must not move its bytes to another row.
    CHECK(static_cast<double>(report.bytes_sent) == Approx(before.bytes_sent).epsilon(0.07));
  }
  CHECK(reports[0].bytes_sent <= 3 * reports[0].model_nonzeros * job().size());
  if (job().size() > 1) CHECK(reports[1].bytes_sent < reports[2].bytes_sent);
}

TEST_CASE("planted priors are recovered, and stated ones kept", "[ranks]") {
  const Priors truth{.alpha = {0.05, 0.1, 0.2, 0.4}, .beta = 0.05};
  const Planted planted(truth, 600, 800, 40);
  const SmallCorpus corpus(job(), planted.documents, 600);
  // From the planted assignments, so that the outcome does not hang on which mode the chain finds.
  const auto own = std::span(planted.assignments)
                       .subspan(corpus.whole.offsets[corpus.shard.first_document], corpus.shard.tokens());
  const auto learn = [&](const ModelOptions& model, int steps) {
    const ChainState start{.iteration = 0,
                           .train_seconds = 0,
                           .priors = starting_priors(model),
                           .documents = std::make_shared<LdaState>(Assignments(own.begin(), own.end()))};
    Trainer trainer(job(), corpus.shard, corpus.frequencies, model, one_thread("rtt"), start);
    run_steps(trainer, steps);
    return trainer.priors();
  };
  const Priors learned = learn({.topics = 4, .alpha = {}, .beta = {}}, 200);
  for (std::size_t topic = 0; topic < 4; ++topic)
    CHECK(learned.alpha[topic] / truth.alpha[topic] == Approx(1).margin(0.2));
  CHECK(learned.beta / truth.beta == Approx(1).margin(0.2));

  const Priors beta_only = learn({.topics = 4, .alpha = truth.alpha, .beta = {}}, 50);
  CHECK(beta_only.alpha == truth.alpha);
  CHECK(beta_only.beta > 0.02);
  CHECK(learn({.topics = 4, .alpha = {}, .beta = 0.3}, 50).beta == 0.3);
}
