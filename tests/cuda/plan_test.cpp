// The planner and the layout, which need no GPU.
#include "cuda/plan.hpp"

#include <algorithm>
#include <set>

#include "cuda/layout.hpp"
#include "lyre/error.hpp"
#include "support/catch.hpp"
#include "test_corpus.hpp"

namespace lyre::test {
namespace {

using gpu::Plan;

constexpr gpu::Card kLargeCard{.multiprocessors = 132, .shared_bytes = 227 << 10, .free_bytes = 80ULL << 30U};

struct Planned {
  Planned(Shard given, std::uint32_t topics, std::size_t words, std::uint32_t rounds = 1)
      : shard(std::move(given)),
        work(work_of(shard, topics, words, 2, rounds)),
        frequencies(word_frequencies(shard, words)) {}

  [[nodiscard]] Plan plan(std::uint64_t budget, const gpu::Card& card = kLargeCard, int ranks = 1) const {
    return gpu::make_plan(work,
                          {.memory_budget = budget,
                           .ranks_on_device = ranks,
                           .lone_rank = ranks == 1,
                           .frequencies = frequencies,
                           .steps = 3},
                          card);
  }

  Shard shard;
  Work work;
  std::vector<std::uint64_t> frequencies;
};

/// Follows each item to its tokens, and counts the visits to each token of the shard.
void visit_layout(const Planned& planned, const Plan& plan, const gpu::Chunk& chunk,
                  std::vector<int>& visits) {
  const gpu::ChunkLayout layout = gpu::lay_out(planned.work, plan, chunk);
  const std::vector<std::size_t>& order = layout.dealt.in_shard;
  const std::vector<gpu::Item>& items = layout.tiling.items;
  REQUIRE(items.size() <= chunk.items);
  bool all_match = true;
  for (const gpu::Tile& tile : layout.tiling.tiles) {
    const gpu::Band& band = plan.bands[tile.pass / plan.steps];
    const Batch& batch = planned.work.batches[band.batch];
    std::set<std::uint32_t> led_rows;
    for (const gpu::Item& item : std::span(items).subspan(tile.first_item, tile.items)) {
      all_match &= item.leads == 0 || led_rows.insert(item.row).second;
      all_match &= item.heavy_row == gpu::Item::kLight || item.heavy_row < plan.heavy_rows();
      for (std::uint32_t index = 0; index < std::min(item.tokens_left, plan.item_tokens); ++index) {
        const gpu::TokenRecord record = layout.records[tile.first_token + item.first_token + index];
        const std::size_t document = order[record >> chunk.index_bits];
        const std::size_t token = planned.shard.offsets[document] + (record % (1U << chunk.index_bits));
        all_match &= planned.shard.words[token] == batch.words[band.first_row + item.row] &&
                     planned.work.round_of(document) == batch.round;
        ++visits[token];
      }
    }
  }
  REQUIRE(all_match);
}

void require_each_token_once(const Planned& planned, const Plan& plan) {
  std::vector<int> visits(planned.shard.tokens());
  for (const gpu::Chunk& chunk : plan.chunks) visit_layout(planned, plan, chunk, visits);
  REQUIRE(std::count(visits.begin(), visits.end(), 1) == std::ssize(visits));
}

TEST_CASE("a row's room holds its counts however they fall") {
  const std::uint32_t topics = GENERATE(1, 2, 100, 1024, 10'000, 32'768, 65'535);
  for (const std::uint64_t frequency : std::vector<std::uint64_t>{1, 2, 17, 999, 70'000, kMaxCount}) {
    // The longest rows have as many entries as they can, each just large enough for one more unit.
    for (std::uint64_t count = 1; count <= frequency; count = count < 3 ? count + 1 : (2 * count) - 1) {
      CountRows row(topics);
      const std::uint64_t entries = std::min<std::uint64_t>(topics, frequency / count);
      for (std::uint64_t topic = topics - entries; topic < topics; ++topic) {
        row.push(static_cast<Topic>(topic), static_cast<Count>(count));
      }
      CAPTURE(topics, frequency, count);
      REQUIRE(row.units().size() <= gpu::row_capacity(frequency, topics));
    }
  }
}

TEST_CASE("all stays on a card that has the room, whatever else is free") {
  const Planned planned(skewed_shard(2000, 200, 3000), 64, 3000);
  const Plan plan = planned.plan(0);
  CHECK(plan.tokens_resident);
  CHECK(plan.table_resident);
  CHECK(plan.chunks.size() == 1);
  CHECK(plan.bands.size() == 2);
  CHECK(planned.plan(plan.bytes()).bytes() == plan.bytes());
  CHECK_FALSE(planned.plan(plan.bytes() - 1).tokens_resident);
  CHECK_FALSE(planned.plan(0, kLargeCard, 2).table_resident);
}

TEST_CASE("the budget is a share of what is free, and never more") {
  const Planned planned(skewed_shard(50, 20, 30), 4, 30);
  gpu::Card card = kLargeCard;
  CHECK(planned.plan(0, card, 4).budget <= card.free_bytes / 4);
  CHECK(planned.plan(1ULL << 40U, card).budget < card.free_bytes);
  card.free_bytes -= 1 << 20;
  CHECK(planned.plan(0, card).budget == planned.plan(0).budget);
}

TEST_CASE("a dense row that is too large for shared memory goes to device memory") {
  const Planned planned(skewed_shard(50, 20, 30), 20'000, 30);
  gpu::Card small = kLargeCard;
  small.shared_bytes = 64 << 10;
  CHECK(planned.plan(0).scratch_blocks == 0);
  CHECK(planned.plan(0, small).scratch_blocks > 0);
}

TEST_CASE("smaller budgets stream by document and then by vocabulary too, and lose no token") {
  const std::uint32_t rounds = GENERATE(1, 3);
  const Planned planned(skewed_shard(2000, 200, 20'000), 256, 20'000, rounds);
  std::set<std::pair<bool, bool>> kinds;
  for (const std::uint64_t budget : {8'000'000, 2'000'000, 650'000}) {
    CAPTURE(rounds, budget);
    const Plan plan = planned.plan(budget, kLargeCard, static_cast<int>(rounds));
    CHECK(plan.bytes() <= budget);
    kinds.emplace(plan.tokens_resident, plan.cuts_batches());
    require_each_token_once(planned, plan);
  }
  CHECK(kinds.contains({true, false}));
  CHECK(kinds.contains({false, false}));
  CHECK(kinds.contains({false, true}));
}

TEST_CASE("a small shard of a large model streams by vocabulary alone") {
  Planned planned(skewed_shard(200, 200, 5000), 1000, 5000);
  for (std::uint64_t& frequency : planned.frequencies) frequency += 1000;
  const Plan plan = planned.plan(2 << 20, kLargeCard, 2);
  CHECK(plan.tokens_resident);
  CHECK(plan.bytes() <= 2 << 20);
  CHECK_THAT(plan.description(), Catch::Matchers::StartsWith("tokens on the card; sparse rows streamed by"));
  require_each_token_once(planned, plan);
}

TEST_CASE("a budget too small for any plan is refused with one that will do") {
  const Planned planned(skewed_shard(2000, 200, 3000), 10'000, 3000);
  CHECK_THROWS_AS(planned.plan(1 << 19), InputError);
  CHECK_THROWS_WITH(planned.plan(1 << 19),
                    "train.device_memory is 0.5 MiB, but 10000 topics on this corpus need at least 4 MiB of "
                    "GPU memory; raise it, or set train.device=cpu");
  CHECK(planned.plan(4 << 20).bytes() <= 4 << 20);
}

TEST_CASE("a long document among many ends a chunk before its records overflow") {
  std::vector<std::vector<WordId>> documents(20'000, {1});
  documents[15'000].assign(300'000, 0);
  const Planned planned(shard_of(documents), 1000, 2);
  const Plan plan = planned.plan(0);
  CHECK(plan.chunks.size() == 2);
  CHECK_FALSE(plan.entries.narrow);
  require_each_token_once(planned, plan);
}

TEST_CASE("a chunk's tokens are found in the shard from any place on") {
  const Planned planned(shard_of({{0, 1}, {9}, {}, {9, 9}, {2, 3, 4}, {}, {5}}), 2, 10, 2);
  const gpu::ChunkTokens tokens(planned.work, planned.plan(0).chunks.front());
  std::vector<WordId> words(4);
  tokens.gather(planned.shard.words.span().data<WordId>(), 2, std::span(words));
  CHECK(words == std::vector<WordId>{2, 3, 4, 5});
  std::vector<WordId> of_shard(planned.shard.tokens());
  tokens.scatter<WordId>(words, 1, of_shard.data());
  CHECK(of_shard == std::vector<WordId>{0, 2, 0, 0, 0, 3, 4, 5, 0});
}

TEST_CASE("a word's tokens are drawn in as many steps, however many batches there are") {
  const Shard shard = skewed_shard(100, 200, 400);
  const std::vector<std::uint64_t> frequencies = word_frequencies(shard, 400);
  for (const int slices : {2, 100}) {
    const gpu::Card card{.multiprocessors = 8, .shared_bytes = 1 << 16, .free_bytes = 1 << 30};
    CHECK(gpu::make_plan(work_of(shard, 16, 400, slices), {.frequencies = frequencies}, card).steps == 16);
  }
}

TEST_CASE("a shard without tokens has no chunks") {
  CHECK(Planned(shard_of({}), 5, 3).plan(0).chunks.empty());
  CHECK(Planned(shard_of({{}, {}}), 5, 1).plan(0).chunks.empty());
}

TEST_CASE("without a GPU the survey says why, and no kernel is made") {
  const GpuSurvey survey = survey_gpus();
  CHECK(survey.gpus.empty() != survey.why_none.empty());
  const Planned planned(shard_of({{0}}), 2, 1);
  CHECK_THROWS_AS(
      make_cuda_kernel(planned.work, Assignments{0}, {.device = 1000, .frequencies = planned.frequencies}),
      InputError);
}

}  // namespace
}  // namespace lyre::test
