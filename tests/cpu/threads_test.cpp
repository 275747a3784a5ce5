// What threads give up: how stale their counts can be, and that the model is as good for it.
#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "cpu/test_chain.hpp"
#include "cpu/threads/steps.hpp"
#include "support/catch.hpp"

namespace lyre::test {
namespace {

TEST_CASE("a hot word is shared out, and a piece misses at most a step's share of it") {
  const int threads = GENERATE(2, 16, 256);
  const std::size_t steps = GENERATE(1, 4, 16);
  CAPTURE(threads, steps);
  Runs runs;
  for (std::uint32_t rank = 1; rank <= 20'000; ++rank) {
    runs.rows.push_back(rank);
    runs.offsets.push_back(runs.offsets.back() + (1'000'000 / rank));
  }
  const cpu::Steps plan = cpu::plan_steps(runs, steps, threads, 1000);
  REQUIRE(plan.ends.size() == steps);

  std::uint64_t planned = 0;
  std::uint64_t largest = 0;
  std::size_t first = 0;
  for (const std::size_t end : plan.ends) {
    const auto chunks = std::span(plan.chunks).first(end).subspan(std::exchange(first, end));
    std::map<std::uint32_t, std::uint64_t> of_word;
    std::uint64_t in_step = 0;
    for (const cpu::Chunk& chunk : chunks) {
      if (chunk.split != cpu::Chunk::kWhole) of_word[chunk.first_run] += chunk.tokens.size();
      in_step += chunk.tokens.size();
      largest = std::max(largest, chunk.tokens.size());
    }
    CHECK(std::ranges::all_of(chunks, [&](const cpu::Chunk& piece) {
      const std::uint64_t tokens = runs.offsets[piece.first_run + 1] - runs.offsets[piece.first_run];
      // The pieces differ by up to a token.
      return piece.split == cpu::Chunk::kWhole ||
             of_word[piece.first_run] - piece.tokens.size() <= (tokens / steps) + chunks.size();
    }));
    CHECK(in_step <= runs.tokens() / steps * 5 / 4);
    planned += in_step;
  }
  CHECK(planned == runs.tokens());
  CHECK(largest <= runs.tokens() / steps / threads);
}

TEST_CASE("threads that share a word see the moves of the steps before") {
  // One word, alone in each document, among so many other tokens that the totals do not matter. Topic 1 has
  // three times the prior, so it gains the faster the fresher the word's counts are.
  constexpr std::size_t kTokens = 200'000;
  constexpr double kStart = 0.05;
  const auto share_after = [&](std::size_t steps) {
    double share = kStart;
    for (std::size_t step = 0; step < steps; ++step)
      share += ((3 * share / (1 + (2 * share))) - kStart) / static_cast<double>(steps);
    return share;
  };
  Shard shard;
  Assignments start;
  for (std::size_t token = 0; token < kTokens; ++token) {
    shard.words.push_back(0);
    shard.end_document();
    start.push_back(token % 20 == 0 ? 1 : 0);
  }
  Chain chain(work_of(shard, 2, 1), start,
              {.threads = GENERATE(1, 16), .layout = GENERATE(RowLayout::kSparse, RowLayout::kDense)});
  constexpr std::int64_t kOthers = 1'000'000'000;
  for (std::int64_t& total : chain.totals) total += kOthers;
  chain.sweep({.seed = 1, .iteration = 1, .priors = {.alpha = {1, 3}, .beta = 0.01}});

  // Counts as stale as the sweep would give 0.14. Chance moves the share by about 0.003.
  const double share = static_cast<double>(chain.totals[1] - kOthers) / kTokens;
  CHECK(share > share_after(cpu::kStepsInRound) - 0.012);
  CHECK(share < share_after(kTokens) + 0.012);
}

}  // namespace
}  // namespace lyre::test
