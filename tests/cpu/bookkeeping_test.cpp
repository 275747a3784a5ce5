// Counts stay equal to a recount from the assignments, and a chain repeats.
#include <map>

#include "cpu/rows/sparse_rows.hpp"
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

TEST_CASE("threads that sum their moves in a few long documents keep the counts") {
  const Order order = GENERATE(Order::kWord, Order::kDocument);
  Random random(1, Purpose::kGenerate);
  // With the more documents, large chunks are sampled in a copy of their rows.
  const Shard shard =
      GENERATE(false, true) ? random_shard(random, 300, 40, 3000) : random_shard(random, 6, 40, 20'000);
  Chain chain(work_of(shard, 12, 40, 2), Assignments(shard.tokens()), {.threads = 3, .order = order});
  for (std::uint64_t iteration = 1; iteration <= 3; ++iteration) chain.sweep(symmetric_sweep(12, iteration));
  require_recount_matches(chain);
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
                             .layout = static_cast<RowLayout>(random.below(3)),
                             .whole_corpus = seed % 4 != 0};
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

TEST_CASE("rows change form as they thin out or fill up, and a resumed chain goes on alike") {
  constexpr std::uint32_t kTopics = 300;
  Random random(6, Purpose::kGenerate);
  const Shard shard = random_shard(random, 12, 20, 1200);
  Assignments start(shard.tokens());
  for (Topic& topic : start) topic = static_cast<Topic>(random.below(kTopics));
  const CpuOptions options{.threads = GENERATE(1, 2)};
  Chain chain(work_of(shard, kTopics, 20), start, options);
  std::vector<bool> full;
  for (std::uint64_t iteration = 1; iteration <= 24; ++iteration) {
    std::uint64_t entries = 0;
    const CountHistogram histogram = chain.kernel->document_histogram();
    for (Topic topic = 0; topic < kTopics; ++topic)
      histogram.for_each(topic, [&](Count /*count*/, std::uint64_t cells) { entries += cells; });
    full.push_back(3 * entries >= kTopics * shard.documents());

    Chain resumed(chain.work, chain.kernel->assignments(), options);
    for (Chain* each : {&chain, &resumed})
      each->sweep(symmetric_sweep(kTopics, iteration, iteration <= 20 ? 1e-4 : 100));
    REQUIRE(resumed.kernel->assignments() == chain.kernel->assignments());
  }
  require_recount_matches(chain);
  CHECK((full.front() && !full[20] && full.back()));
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

TEST_CASE("a corpus with a hot word and a large vocabulary keeps its counts, in any order of batches") {
  constexpr std::size_t kWords = 30'000;
  Random random(2, Purpose::kGenerate);
  Shard shard = random_shard(random, 600, GENERATE(false, true) ? kWords : 300, 200);
  for (std::size_t token = 0; token < shard.tokens(); ++token)
    if (random.below(5) == 0) shard.words.set(token, 7);
  const std::uint32_t topics = GENERATE(20U, 1500U);
  const CpuOptions options{
      .threads = GENERATE(1, 5), .order = GENERATE(Order::kWord, Order::kDocument), .whole_corpus = false};
  const Work work = work_of(shard, topics, kWords, 3, 2);
  Assignments start(shard.tokens());
  for (Topic& topic : start) topic = static_cast<Topic>(random.below(topics));

  const std::vector<std::span<const WordId>> lists{work.batches[0].words, work.batches[1].words,
                                                   work.batches[2].words};
  std::map<std::pair<WordId, Topic>, Count> expected;
  for (std::size_t token = 0; token < start.size(); ++token) ++expected[{shard.words[token], start[token]}];
  std::map<std::pair<WordId, Topic>, Count> counted;
  const std::vector<CountRows> slices =
      count_word_topics(shard, start, topics, kWords, lists, options.threads);
  for (WordId word = 0; word < kWords; ++word) {
    slices[word % 3].for_each(word / 3, [&](Topic topic, Count count) { counted[{word, topic}] = count; });
  }
  REQUIRE(counted == expected);

  Chain chain(work, start, options);
  Chain twin(work, start, options);
  for (Chain* each : {&chain, &twin}) {
    each->kernel->begin_sweep(symmetric_sweep(topics, 1));
    for (const std::size_t batch : {4, 0, 5, 2, 1})
      each->kernel->sample(batch, each->slices[batch % 3], each->totals);
  }
  require_recount_matches(chain);
  CHECK(chain.slices == twin.slices);
}

TEST_CASE("visits that run out of time go round a batch, and starve no token") {
  Random random(4, Purpose::kGenerate);
  Shard shard = random_shard(random, 300, 200, 100);
  for (std::size_t token = 0; token < shard.tokens(); ++token)
    if (random.below(4) == 0) shard.words.set(token, 0);
  const CpuOptions options{.threads = GENERATE(1, 3),
                           .order = GENERATE(Order::kWord, Order::kDocument),
                           .whole_corpus = GENERATE(false, true)};
  Chain chain(work_of(shard, 3, 200), Assignments(shard.tokens(), 0), options);
  std::uint64_t iteration = 0;
  // These priors outweigh any count, and send whatever is sampled to one topic.
  const auto send_to = [&](Topic topic, bool time_is_up) {
    Priors priors{.alpha = std::vector(3, kMinPrior), .beta = kMaxPrior};
    priors.alpha[topic] = 1e14;
    chain.kernel->begin_sweep({.seed = 1, .iteration = ++iteration, .priors = priors});
    return chain.kernel->sample_part(0, chain.slices[0], chain.totals, [&] { return time_is_up; }).value();
  };

  std::uint64_t sampled = 0;
  while (sampled < shard.tokens()) {
    const std::uint64_t more = send_to(1, true);
    REQUIRE(more > 0);
    REQUIRE(more <= shard.tokens() / 16);
    sampled += more;
    REQUIRE(static_cast<std::uint64_t>(chain.totals[1]) == std::min<std::uint64_t>(sampled, shard.tokens()));
  }
  send_to(0, true);
  require_recount_matches(chain);
  CHECK(send_to(2, false) == shard.tokens());
  CHECK(chain.kernel->assignments() == Assignments(shard.tokens(), 2));
  require_recount_matches(chain);
}

TEST_CASE("while time is not up, a part is the whole") {
  Random random(5, Purpose::kGenerate);
  const Shard shard = random_shard(random, 100, 50, 100);
  const CpuOptions options{.threads = GENERATE(1, 3)};
  Chain whole(work_of(shard, 9, 50), Assignments(shard.tokens(), 0), options);
  Chain part(whole.work, Assignments(shard.tokens(), 0), options);
  whole.sweep(symmetric_sweep(9, 1));
  part.kernel->begin_sweep(symmetric_sweep(9, 1));
  CHECK(part.kernel->sample_part(0, part.slices[0], part.totals, [] { return false; }) == shard.tokens());
  CHECK(part.kernel->assignments() == whole.kernel->assignments());
}

TEST_CASE("one word 300,000 times in a document overflows no count") {
  const Shard shard = shard_of({std::vector<WordId>(300'000, 1), {0, 1, 2}});
  const CpuOptions options{.order = GENERATE(Order::kWord, Order::kDocument)};
  Chain chain(work_of(shard, 10'000, 3), Assignments(shard.tokens(), 9'999), options);
  chain.sweep(symmetric_sweep(10'000, 1, 0.01));
  require_recount_matches(chain);
  CHECK(chain.totals.back() > 200'000);
}

TEST_CASE("documents and words past 65,536 keep their counts") {
  Random random(1, Purpose::kGenerate);
  const std::size_t size = GENERATE(65'536, 70'000);
  Shard shard = random_shard(random, size - 1, size, 4);
  shard.words.push_back(static_cast<WordId>(size - 1));
  shard.end_document();
  const CpuOptions options{.threads = GENERATE(1, 3), .order = GENERATE(Order::kWord, Order::kDocument)};
  Chain chain(work_of(shard, 5, size), Assignments(shard.tokens()), options);
  chain.sweep(symmetric_sweep(5, 1));
  require_recount_matches(chain);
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

TEST_CASE("a sparse row's mass follows its moves") {
  CountRows counts(5);
  counts.push(1, 3);
  counts.push(4, 1);
  counts.end_row();
  cpu::SparseRows<std::uint16_t> rows;
  rows.reset(5, 1, 2);
  rows.fill(0, counts);
  rows.weigh({9, 20, 255, 1, 7}, 1);
  auto& header = rows.header(0);
  CHECK(header.mass == (3 * 20) + 7);
  rows.move(header, 1, rows.slot_for(header, 2, ~0U));
  CHECK(header.mass == (3 * 20) + 255);
  rows.move(header, 0, 1);
  CHECK(header.mass == (2 * 20) + (2 * 255));
}

}  // namespace
}  // namespace lyre::test
