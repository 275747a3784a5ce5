// Counts stay equal to a recount from the assignments, and a chain repeats.
#include <map>

#include "cpu/test_chain.hpp"
#include "support/catch.hpp"

namespace lyre::test {
namespace {

Shard random_shard(Random& random, std::size_t documents, std::size_t words, std::size_t longest) {
  Shard shard;
  for (std::size_t document = 0; document < documents; ++document) {
    for (std::uint64_t left = random.below(longest); left > 0; --left) {
      shard.words.push_back(static_cast<WordId>(random.below(1 + random.below(words))));
    }
    shard.end_document();
  }
  return shard;
}

Sweep symmetric_sweep(std::uint32_t topics, std::uint64_t iteration, double alpha = 0.5) {
  return {.seed = 5, .iteration = iteration, .priors = {.alpha = std::vector(topics, alpha), .beta = 0.1}};
}

void require_recount_matches(const Chain& chain) {
  const Assignments assignments = chain.kernel->assignments();
  REQUIRE(chain.slices == count_slices(chain.work, assignments));

  const Shard& shard = *chain.work.shard;
  TopicTotals totals(chain.work.topics);
  std::map<std::pair<Topic, Count>, std::uint64_t> expected;
  for (std::size_t document = 0; document < shard.documents(); ++document) {
    std::map<Topic, Count> counts;
    for (std::uint64_t token = shard.offsets[document]; token < shard.offsets[document + 1]; ++token) {
      ++counts[assignments[token]];
      ++totals[assignments[token]];
    }
    for (const auto& [topic, count] : counts) ++expected[{topic, count}];
  }
  REQUIRE(chain.totals == totals);

  const CountHistogram histogram = chain.kernel->document_histogram();
  std::map<std::pair<Topic, Count>, std::uint64_t> reported;
  for (std::uint32_t topic = 0; topic < chain.work.topics; ++topic) {
    histogram.for_each(topic, [&](Count count, std::uint64_t cells) { reported[{topic, count}] = cells; });
  }
  REQUIRE(reported == expected);
}

TEST_CASE("counts equal a recount, and a kernel made from the assignments goes on alike") {
  for (std::uint64_t seed = 0; seed < 120; ++seed) {
    Random random(seed, Purpose::kGenerate);
    limit_instruction_set(std::array{"portable", "avx2", "avx512"}[seed % 3]);
    const auto topics = static_cast<std::uint32_t>(1 + random.below(seed % 2 == 0 ? 20 : 400));
    const std::size_t words = 1 + random.below(60);
    const Shard shard = random_shard(random, random.below(25), words, 1 + random.below(150));
    const CpuOptions options{.threads = 1 + static_cast<int>(random.below(3)),
                             .order = static_cast<Order>(random.below(2)),
                             .layout = static_cast<RowLayout>(random.below(3))};
    const Work work = work_of(shard, topics, words, 1 + random.below(3), 1 + random.below(3));
    CAPTURE(seed);

    const Assignments start(shard.tokens(), static_cast<Topic>(topics - 1));
    Chain chain(work, start, options);
    REQUIRE(chain.kernel->assignments() == start);
    for (std::uint64_t iteration = 1; iteration <= 3; ++iteration)
      chain.sweep(symmetric_sweep(topics, iteration));
    require_recount_matches(chain);

    Chain resumed(work, chain.kernel->assignments(), options);
    chain.sweep(symmetric_sweep(topics, 4));
    resumed.sweep(symmetric_sweep(topics, 4));
    REQUIRE(resumed.kernel->assignments() == chain.kernel->assignments());
  }
}

TEST_CASE("a sweep reaches every token") {
  Random random(1, Purpose::kGenerate);
  const Shard shard = random_shard(random, 40, 30, 50);
  const CpuOptions options{.threads = GENERATE(1, 3), .order = GENERATE(Order::kWord, Order::kDocument)};
  Chain chain(work_of(shard, 2, 30, 2, 2), Assignments(shard.tokens(), 0), options);
  // These priors outweigh any count, and send whatever is sampled to topic 1.
  chain.sweep({.seed = 1, .iteration = 1, .priors = {.alpha = {kMinPrior, 1e12}, .beta = kMaxPrior}});
  CHECK(chain.kernel->assignments() == Assignments(shard.tokens(), 1));
}

TEST_CASE("one word 300,000 times in a document overflows no count") {
  const Shard shard = shard_of({std::vector<WordId>(300'000, 1), {0, 1, 2}});
  const CpuOptions options{.order = GENERATE(Order::kWord, Order::kDocument)};
  Chain chain(work_of(shard, 10'000, 3), Assignments(shard.tokens(), 9'999), options);
  chain.sweep(symmetric_sweep(10'000, 1, 0.01));
  require_recount_matches(chain);
  CHECK(chain.totals.back() > 200'000);
}

TEST_CASE("a topic's total may pass 2^32") {
  constexpr std::int64_t kOnOtherRanks = std::int64_t{1} << 40U;
  Random random(3, Purpose::kGenerate);
  const Shard shard = random_shard(random, 20, 30, 20);
  const CpuOptions options{.threads = GENERATE(1, 2), .order = GENERATE(Order::kWord, Order::kDocument)};
  const std::uint32_t topics = GENERATE(2U, 300U);
  Chain chain(work_of(shard, topics, 30), Assignments(shard.tokens(), 0), options);
  chain.totals[0] += kOnOtherRanks;
  chain.sweep(symmetric_sweep(topics, 1));
  // In a topic that large, none of these words is likely enough to stay.
  CHECK(chain.totals[0] == kOnOtherRanks);
  chain.totals[0] -= kOnOtherRanks;
  require_recount_matches(chain);
}

TEST_CASE("a row can hold all 65,535 topics") {
  std::vector<WordId> words(kMaxTopics, 1);
  words.insert(words.end(), 50, 0);
  const Shard shard = shard_of({words});
  Assignments start(shard.tokens(), kMaxTopics - 1);
  std::iota(start.begin(), start.begin() + kMaxTopics, 0);
  Chain chain(work_of(shard, kMaxTopics, 2, 2), start, {.order = GENERATE(Order::kWord, Order::kDocument)});
  chain.kernel->begin_sweep(symmetric_sweep(kMaxTopics, 1));
  chain.kernel->sample(0, chain.slices[0], chain.totals);
  require_recount_matches(chain);
  CHECK(chain.kernel->assignments() != start);
}

}  // namespace
}  // namespace lyre::test
