// Through the shared library and its public headers only.
#include <algorithm>
#include <numeric>

#include "lyre/collectives.hpp"
#include "lyre/train.hpp"
#include "lyre/version.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace lyre {
namespace {

using collectives::Routes;
using collectives::Rows;
using test::input_error;
using Strings = std::vector<std::string>;

Ranks& all_ranks() {
  static Ranks ranks = Ranks::world();
  return ranks;
}

/// Documents that are each about fruit or about tools, in turn.
std::vector<Strings> two_themes(std::size_t documents) {
  const std::vector<Strings> themes{{"apple", "pear", "plum"}, {"saw", "drill", "file"}};
  std::vector<Strings> tokens(documents);
  for (std::size_t document = 0; document < documents; ++document) {
    for (std::size_t token = 0; token < 12; ++token)
      tokens[document].push_back(themes[document % 2][token % 3]);
  }
  return tokens;
}

TrainSettings small_run(TrainSettings more = {}) {
  more.insert(
      {{"model.topics", "2"}, {"train.iterations", "30"}, {"train.threads", "1"}, {"train.device", "cpu"}});
  return more;
}

std::vector<double> values_of(const Rows& rows) { return {rows.values().begin(), rows.values().end()}; }

TEST_CASE("ranks train one model on their own documents, of which one may have none", "[ranks]") {
  Ranks& ranks = all_ranks();
  const Documents own =
      ranks.rank() == 1 ? Documents::from_texts({}) : Documents::from_tokens(two_themes(20));
  std::uint64_t steps = 0;
  const TopicModel model = train(ranks, own, small_run(), {.on_step = [&](const TrainStep& step) {
                                   CHECK(step.iteration == ++steps);
                                   CHECK(step.last_iteration == 30);
                                   CHECK(step.loglik_per_token.has_value() == (steps % 10 == 0));
                                 }});
  CHECK(steps == 30);

  const std::vector<double> shares = model.infer(Documents::from_texts(Strings{"Apple, pear and plum!", ""}));
  const std::size_t fruit = shares[0] > shares[1] ? 0 : 1;
  CHECK(shares[fruit] + shares[1 - fruit] == Approx(1));
  CHECK(shares[2] == Approx(0.5));
  Strings words = model.top_words(3)[fruit];
  std::ranges::sort(words);
  CHECK(words == Strings{"apple", "pear", "plum"});
  const std::vector<double> probabilities = model.word_probabilities(fruit);
  CHECK(std::reduce(probabilities.begin(), probabilities.end()) == Approx(1));
  CHECK(std::ranges::max(probabilities) == Approx(1.0 / 3).margin(0.02));
  CHECK(model.perplexity(Documents::from_tokens(two_themes(4))) < 4.5);
}

TEST_CASE("a callback that throws stops every rank, and the next job runs", "[ranks]") {
  struct Enough {};
  Ranks& ranks = all_ranks();
  const Documents own = Documents::from_tokens(two_themes(6));
  const bool throws = ranks.rank() == ranks.size() - 1;
  for (const std::uint64_t stop : {3, 30}) {
    std::uint64_t last = 0;
    const TrainCallbacks callbacks{.on_step = [&](const TrainStep& step) {
      last = step.iteration;
      if (throws && last == stop) throw Enough();
    }};
    if (throws) {
      CHECK_THROWS_AS(train(ranks, own, small_run(), callbacks), Enough);
    } else {
      CHECK_THROWS_WITH(train(ranks, own, small_run(), callbacks), "rank 2 stopped the training");
    }
    CHECK(last == stop);
  }
  CHECK(train(ranks, own, small_run()).topics() == 2);
}

TEST_CASE("ranks that disagree are all told so", "[ranks]") {
  Ranks& ranks = all_ranks();
  const Documents tokens = Documents::from_tokens(two_themes(6));
  CHECK_HAS(input_error([&] { train(ranks, tokens, {{"model.topic", "2"}}); }), "did you mean model.topics");
  if (ranks.size() == 1) return;

  const std::string rank = std::to_string(ranks.rank());
  CHECK_HAS(input_error([&] { train(ranks, tokens, small_run({{"train.seed", rank}})); }), "'seed: 1'");
  const Documents mixed = ranks.rank() == 0 ? Documents::from_texts(Strings{"apple"}) : tokens;
  CHECK_HAS(input_error([&] { train(ranks, mixed, small_run()); }),
            "rank 0 has texts and another has tokens");
  const std::vector<std::uint32_t> one{1};
  const Documents counts =
      Documents::from_counts(std::vector<std::uint64_t>{0, 1}, one, one, Strings{"a", rank});
  CHECK_HAS(input_error([&] { train(ranks, counts, small_run()); }), "the same vocabulary");
}

TEST_CASE("counts in memory train as their file does, and a saved model loads") {
  test::Scratch scratch;
  Ranks alone = Ranks::alone();
  scratch.write("vocab.small.txt", "one\ntwo\nthree\n");
  const auto file = scratch.write("docword.small.txt", "3\n3\n3\n1 1 4\n1 3 2\n3 2 5\n");
  const Documents counts =
      Documents::from_counts(std::vector<std::uint64_t>{0, 2, 2, 3}, std::vector<std::uint32_t>{0, 2, 1},
                             std::vector<std::uint32_t>{4, 2, 5}, Strings{"one", "two", "three"});

  train(alone, small_run({{"corpus.path", file}, {"output", scratch.folder() / "run"}}));
  train(alone, counts, small_run()).save(scratch.folder() / "saved.lyre");
  const TopicModel of_file = TopicModel::load(scratch.folder() / "run");
  const TopicModel saved = TopicModel::load(scratch.folder() / "saved.lyre");
  CHECK(saved.vocabulary() == Strings{"one", "two", "three"});
  CHECK(saved.word_probabilities(1) == of_file.word_probabilities(1));
  CHECK_HAS(input_error([&] { std::ignore = saved.word_probabilities(2); }), "no topic 2");
  CHECK_HAS(input_error([&] { train(alone, small_run()); }), "set corpus.path");
  CHECK_HAS(input_error([&] { train(alone, counts, {{"corpus.path", file}}); }), "describes a file");
  CHECK(saved.type() == "lda");
  CHECK(train(alone, counts, small_run({{"model.type", "plsi"}})).type() == "plsi");
  CHECK(std::ranges::count(version(), '.') == 2);
}

TEST_CASE("bad documents are refused") {
  const auto counts_error = [](const std::vector<std::uint64_t>& offsets,
                               const std::vector<std::uint32_t>& words,
                               const std::vector<std::uint32_t>& counts) {
    return input_error([&] { Documents::from_counts(offsets, words, counts, Strings{"a", "b"}); });
  };
  CHECK_HAS(counts_error({}, {}, {}), "offsets must rise");
  CHECK_HAS(counts_error({0, 2, 1}, {0}, {1}), "offsets must rise");
  CHECK_HAS(counts_error({0, 1}, {0}, {}), "each id must have a count");
  CHECK_HAS(counts_error({0, 0, 1}, {2}, {1}), "at index 1 has the word id 2");
  CHECK_HAS(counts_error({0, 2}, {0, 1}, {1U << 30U, 1U << 30U}), "more tokens than the limit");
  CHECK_HAS(input_error([] { Documents::from_tokens(std::vector<Strings>{{"a", ""}}); }), "empty string");
}

TEST_CASE("rows rotate and add up", "[ranks]") {
  Ranks& ranks = all_ranks();
  const double rank = ranks.rank();
  const double size = ranks.size();
  const std::size_t before = (ranks.rank() + ranks.size() - 1) % ranks.size();
  collectives::Pending rotated = rotate(ranks, Rows(std::vector<double>(2UL * ranks.rank(), rank), 2));
  collectives::Pending summed = allreduce(ranks, Rows({1, rank, 2, -rank}, 2));
  CHECK(values_of(rotated.take()) == std::vector<double>(2 * before, static_cast<double>(before)));
  const double all = size * (size - 1) / 2;
  CHECK(values_of(summed.take()) == std::vector<double>{size, all, 2 * size, -all});
  CHECK_HAS(input_error([&] { summed.take(); }), "taken already");
}

TEST_CASE("local rows follow the global table, and change it", "[ranks]") {
  constexpr std::uint32_t kTableRows = 8;
  Ranks& ranks = all_ranks();
  const auto rank = static_cast<std::uint32_t>(ranks.rank());
  const auto size = static_cast<std::uint32_t>(ranks.size());
  const std::vector<std::uint32_t> local{7, rank, 5, 6};
  const Routes routes(ranks, kTableRows, local);

  Rows owned(routes.owned_rows(), 2);
  for (std::uint32_t row = rank; row < kTableRows; row += size) owned[row / size][1] = row;
  const Rows copies = sync_local_with_global(ranks, routes, owned).take();
  CHECK(values_of(copies) == std::vector<double>{0, 7, 0, static_cast<double>(rank), 0, 5, 0, 6});

  const Rows sums = sync_global_with_local(ranks, routes, copies).take();
  REQUIRE(sums.rows() == owned.rows());
  for (std::uint32_t row = rank; row < kTableRows; row += size) {
    CHECK(sums[row / size][1] == (row >= 5 ? size * row : row < size ? row : 0));
  }

  CHECK_HAS(input_error([&] { std::ignore = sync_global_with_local(ranks, routes, Rows(1, 2)); }),
            "4 local rows");
  const std::vector<std::uint32_t> twice{1, rank + 1};
  CHECK_HAS(input_error([&] { std::ignore = Routes(ranks, kTableRows, twice); }), "twice");
  CHECK_HAS(input_error([&] { std::ignore = Routes(ranks, 7, local); }), "no row 7");
}

}  // namespace
}  // namespace lyre
