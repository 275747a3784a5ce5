// Is the sampler right? One token's draws against the formula, and a whole chain against the posterior.
#include <algorithm>
#include <cmath>
#include <ranges>
#include <span>
#include <vector>

#include "cpu/batch_sampler.hpp"
#include "cpu/test_chain.hpp"
#include "cpu/turn_numbers.hpp"
#include "support/catch.hpp"

namespace lyre::test {
namespace {

constexpr double kMostSigmas = 4.5;

void warn_skipped(const char* name) { WARN("skipped: this processor lacks " << name); }

/// Word 0 has one token here and is a batch of its own, so sampling that batch draws from frozen counts.
/// Its row and the totals also count tokens of other ranks.
struct FrozenToken {
  FrozenToken(std::uint32_t topics, std::size_t document_length, std::int64_t others, CpuOptions options)
      : word_counts(topics), document_counts(topics), totals(topics) {
    Random random(topics, Purpose::kGenerate);
    const auto skewed = [&] { return static_cast<Topic>(random.below(1 + random.below(topics))); };
    shard = shard_of({std::vector<WordId>(document_length + 1, 1)});
    shard.words.set(0, 0);
    Assignments start{0};
    while (start.size() < shard.tokens()) ++document_counts[start.emplace_back(skewed())];
    for (int token = 0; token < 12; ++token) ++word_counts[skewed()];
    for (std::uint32_t topic = 0; topic < topics; ++topic) {
      totals[topic] =
          word_counts[topic] + document_counts[topic] + static_cast<std::int64_t>(random.below(others));
      priors.alpha.push_back((0.2 + random.uniform()) * 0.3 * static_cast<double>(document_length) / topics);
      if (const Count count = word_counts[topic] + (topic == 0 ? 1 : 0); count > 0) row.push(topic, count);
    }
    row.end_row();
    priors.beta = 4.0 / topics;
    live_totals = totals;
    ++live_totals[0];
    kernel = make_cpu_kernel(work_of(shard, topics, 2, 2), start, options);
  }

  /// Before any draw.
  void add_to_word(Topic topic, Count tokens) {
    CountRows added(row.topics());
    added.push(topic, tokens);
    added.end_row();
    row = sum_rows(row, added);
    word_counts[topic] += tokens;
    totals[topic] += tokens;
    live_totals[topic] += tokens;
  }

  Topic draw(std::uint64_t iteration) {
    kernel->begin_sweep({.seed = 1, .iteration = iteration, .priors = priors});
    kernel->sample(0, row, live_totals);
    Topic drawn = 0;
    row.for_each(0, [&](Topic topic, Count count) { drawn = count > word_counts[topic] ? topic : drawn; });
    return drawn;
  }

  [[nodiscard]] std::vector<double> formula() const {
    std::vector<double> weights;
    weights.reserve(totals.size());
    for (std::size_t topic = 0; topic < totals.size(); ++topic) {
      weights.push_back((document_counts[topic] + priors.alpha[topic]) * (word_counts[topic] + priors.beta) /
                        (static_cast<double>(totals[topic]) + (2 * priors.beta)));
    }
    return weights;
  }

  Shard shard;
  Priors priors;
  std::vector<Count> word_counts;
  std::vector<Count> document_counts;
  TopicTotals totals;
  TopicTotals live_totals;
  CountRows row{static_cast<std::uint32_t>(totals.size())};
  std::unique_ptr<Kernel> kernel;
};

TEST_CASE("on frozen counts, draws follow the dense formula") {
  const Order order = GENERATE(Order::kWord, Order::kDocument);
  const RowLayout layout = GENERATE(RowLayout::kSparse, RowLayout::kDense);
  // Small totals make most proposals fail, and huge ones pass 32 bits.
  const auto [topics, length, others] =
      GENERATE(table<std::uint32_t, std::size_t, std::int64_t>({{3, 4, 30},
                                                                {21, 9, 5000},
                                                                {29, 40, 300},
                                                                {37, 60, 3},
                                                                {45, 9, 5000},
                                                                {50, 30, 300},
                                                                {60, 9, 5000},
                                                                {150, 200, 10'000'000'000},
                                                                {301, 200, 1000},
                                                                {261, 40'000, 100'000}}));
  for_each_instruction_set(
      [&, topics = topics, length = length, others = others](const char* name) {
        CAPTURE(name, order, layout, topics);
        FrozenToken token(topics, length, others, {.order = order, .layout = layout});
        std::vector<double> observed(topics);
        for (std::uint64_t iteration = 1; iteration <= 8000; ++iteration) ++observed[token.draw(iteration)];
        CHECK(chi_square_sigmas(observed, token.formula()) < kMostSigmas);
      },
      warn_skipped);
}

TEST_CASE("the prior's bucket is searched rightly across blocks of groups") {
  for_each_instruction_set(
      [&](const char* name) {
        CAPTURE(name);
        constexpr std::uint32_t kTopics = 2500;
        FrozenToken token(kTopics, 3, 1000, {.layout = RowLayout::kSparse});
        for (double& alpha : token.priors.alpha) alpha *= 1e4;
        std::vector<double> observed(kTopics);
        for (std::uint64_t iteration = 1; iteration <= 4000; ++iteration) ++observed[token.draw(iteration)];
        CHECK(chi_square_sigmas(observed, token.formula()) < kMostSigmas);
      },
      warn_skipped);
}

TEST_CASE("what rounding adds to a proposal is never drawn") {
  // The word is common in a topic that the document lacks, whose alpha is rounded up many times over. At the
  // larger count nearly every proposal fails.
  const Count common = GENERATE(2000, 2'000'000);
  for_each_instruction_set(
      [&](const char* name) {
        CAPTURE(name, common);
        constexpr std::uint32_t kTopics = 300;
        FrozenToken token(kTopics, 400, 10'000'000, {.layout = RowLayout::kDense});
        const auto lacking =
            std::ranges::find(token.document_counts | std::views::drop(1), 0) - token.document_counts.begin();
        token.priors.alpha[lacking] = 1.0 / common;
        token.add_to_word(static_cast<Topic>(lacking), common);
        std::vector<double> observed(kTopics);
        for (std::uint64_t iteration = 1; iteration <= 8000; ++iteration) ++observed[token.draw(iteration)];
        CHECK(chi_square_sigmas(observed, token.formula()) < kMostSigmas);
      },
      warn_skipped);
}

TEST_CASE("uniform draws of 0 and just under 1 give a real topic") {
  // Iterations in which the frozen token's first uniform is at either end of its range.
  const auto [iteration, uniform] =
      GENERATE(table<std::uint64_t, float>({{3804810, 0.0F}, {407397, std::nextafter(1.0F, 0.0F)}}));
  const Order order = GENERATE(Order::kWord, Order::kDocument);
  const RowLayout layout = GENERATE(RowLayout::kSparse, RowLayout::kDense);
  const Random stream = cpu::batch_random({.seed = 1, .iteration = iteration, .priors = {}}, Shard(), 0);
  REQUIRE(cpu::TurnNumbers{.key = stream.at(0)}.for_point(0) == uniform);
  for_each_instruction_set(
      [&, iteration = iteration](const char* name) {
        for (std::uint32_t topics = 1; topics < 290; topics += topics == 70 ? 186 : 1) {
          CAPTURE(name, order, layout, topics);
          FrozenToken token(topics, topics, 1000, {.order = order, .layout = layout});
          // Without the priors' buckets, the last uniform falls at the very end of the row.
          if (topics % 2 == 0) token.priors = {.alpha = std::vector(topics, kMinPrior), .beta = kMinPrior};
          const Topic drawn = token.draw(iteration);
          REQUIRE(token.row.well_formed());
          REQUIRE(token.kernel->assignments()[0] == drawn);
          REQUIRE(token.live_totals[drawn] == token.totals[drawn] + 1);
        }
      },
      warn_skipped);
}

/// Six tokens and three topics: 729 states.
struct TinyCorpus {
  static constexpr std::uint32_t kTopics = 3;
  static constexpr std::size_t kWords = 3;
  Shard shard = shard_of({{0, 0, 1}, {}, {1, 2}, {2}});
  Priors priors{.alpha = {0.3, 0.6, 1.1}, .beta = 0.4};
  /// Tokens of other ranks, in other words. They raise the totals to where the bounds on them move.
  TopicTotals others = TopicTotals(kTopics);
  DocumentAlphas own{};  ///< If it has rows, they stand in for priors.alpha.

  [[nodiscard]] std::vector<double> posterior() const {
    std::vector<double> weights;
    for (std::size_t state = 0; state < 729; ++state) {
      std::vector<std::vector<int>> by_word(kWords, std::vector<int>(kTopics));
      TopicTotals totals = others;
      double weight = 1;
      std::size_t digits = state;
      for (std::size_t document = 0; document < shard.documents(); ++document) {
        std::vector<int> in_document(kTopics);
        for (const WordId word : shard.document(document)) {
          const std::size_t topic = std::exchange(digits, digits / kTopics) % kTopics;
          const double alpha =
              own.rows.empty() ? priors.alpha[topic] : own.rows[(own.row_of[document] * kTopics) + topic];
          weight *= (in_document[topic]++ + alpha) * (by_word[word][topic]++ + priors.beta) /
                    (static_cast<double>(totals[topic]++) + (kWords * priors.beta));
        }
      }
      weights.push_back(weight);
    }
    return weights;
  }

  /// How far the states that `sweep` visits are from the posterior. Thinning makes them nearly independent.
  template <typename SweepOnce>
  double sigmas_from_posterior(SweepOnce sweep) const {
    std::vector<double> observed(729);
    for (std::uint64_t iteration = 1; iteration <= 40'000; ++iteration) {
      const Assignments* state = sweep(iteration, iteration % 4 == 0);
      if (state == nullptr) continue;
      std::size_t index = 0;
      for (std::size_t token = state->size(); token-- > 0;) index = (index * kTopics) + (*state)[token];
      ++observed[index];
    }
    return chi_square_sigmas(observed, posterior());
  }
};

TEST_CASE("one thread visits states as often as the enumerated posterior says") {
  const Order order = GENERATE(Order::kWord, Order::kDocument);
  const RowLayout layout = GENERATE(RowLayout::kSparse, RowLayout::kDense);
  const bool crowded = GENERATE(false, true);
  CAPTURE(order, layout, crowded);
  TinyCorpus corpus;
  if (crowded) corpus.others = {9, 14, 30};
  Assignments state(corpus.shard.tokens());
  Chain chain(work_of(corpus.shard, TinyCorpus::kTopics, TinyCorpus::kWords), state,
              {.order = order, .layout = layout});
  for (std::size_t topic = 0; topic < TinyCorpus::kTopics; ++topic)
    chain.totals[topic] += corpus.others[topic];
  CHECK(corpus.sigmas_from_posterior([&](std::uint64_t iteration, bool wanted) {
    chain.sweep({.seed = 7, .iteration = iteration, .priors = corpus.priors});
    return wanted ? &(state = chain.kernel->assignments()) : nullptr;
  }) < kMostSigmas);
}

TEST_CASE("so does each dense kernel, when the three topics are among many that cannot be drawn") {
  const std::uint32_t topics = GENERATE(20, 45, 260);
  const std::vector<Topic> live{4, 5, static_cast<Topic>(topics - 1)};
  TinyCorpus corpus;
  corpus.others = {9, 14, 30};
  Priors priors{.alpha = std::vector(topics, kMinPrior), .beta = corpus.priors.beta};
  for_each_instruction_set(
      [&](const char* name) {
        CAPTURE(name, topics);
        Assignments state(corpus.shard.tokens(), live[0]);
        Chain chain(work_of(corpus.shard, topics, TinyCorpus::kWords), state, {.layout = RowLayout::kDense});
        constexpr std::int64_t kCrowd = 1'000'000'000;
        for (std::int64_t& total : chain.totals) total += kCrowd;
        for (std::size_t index = 0; index < live.size(); ++index) {
          chain.totals[live[index]] += corpus.others[index] - kCrowd;
          priors.alpha[live[index]] = corpus.priors.alpha[index];
        }
        CHECK(corpus.sigmas_from_posterior([&](std::uint64_t iteration, bool wanted) -> const Assignments* {
          chain.sweep({.seed = 7, .iteration = iteration, .priors = priors});
          if (!wanted) return nullptr;
          state = chain.kernel->assignments();
          for (Topic& topic : state)
            topic = static_cast<Topic>(std::ranges::lower_bound(live, topic) - live.begin());
          return &state;
        }) < kMostSigmas);
      },
      warn_skipped);
}

TEST_CASE("every lane follows the posterior through a word's repeats in a document") {
  // Each lane has a word of its own, three times in a document of its own. The totals are too large to feel
  // them.
  constexpr std::size_t kRepeats = 3;
  constexpr std::uint32_t kTopics = 43;
  const std::vector<Topic> live{1, 12, 17, 42};
  const RowLayout layout = GENERATE(RowLayout::kSparse, RowLayout::kDense);
  std::vector<std::vector<WordId>> documents;
  documents.reserve(cpu::kLanes);
  for (WordId word = 0; word < cpu::kLanes; ++word) documents.emplace_back(kRepeats, word);
  const Shard shard = shard_of(documents);
  Priors priors{.alpha = std::vector(kTopics, kMinPrior), .beta = 0.7};
  const auto crowd = [](std::size_t topic) { return static_cast<std::int64_t>(topic + 20) * 1'000'000; };
  for (const Topic topic : live) priors.alpha[topic] = 0.4 + (0.02 * topic);

  std::vector<double> posterior(64, 1);
  for (std::size_t state = 0; state < posterior.size(); ++state) {
    std::vector<int> counts(kTopics);
    for (std::size_t token = 0; token < kRepeats; ++token) {
      const Topic topic = live[(state >> (2 * token)) % 4];
      const int count = counts[topic]++;
      posterior[state] *=
          (count + priors.alpha[topic]) * (count + priors.beta) / static_cast<double>(crowd(topic));
    }
  }
  for_each_instruction_set(
      [&](const char* name) {
        Chain chain(work_of(shard, kTopics, cpu::kLanes), Assignments(shard.tokens(), live[0]),
                    {.layout = layout});
        for (std::size_t topic = 0; topic < kTopics; ++topic) chain.totals[topic] += crowd(topic);
        std::vector observed(cpu::kLanes, std::vector<double>(posterior.size()));
        for (std::uint64_t iteration = 1; iteration <= 16'000; ++iteration) {
          chain.sweep({.seed = 5, .iteration = iteration, .priors = priors});
          if (iteration % 8 != 0) continue;
          const Assignments topics = chain.kernel->assignments();
          for (std::size_t lane = 0; lane < cpu::kLanes; ++lane) {
            std::size_t state = 0;
            for (const Topic topic : std::span(topics).subspan(lane * kRepeats, kRepeats))
              state = (state * 4) + (std::ranges::lower_bound(live, topic) - live.begin());
            ++observed[lane][state];
          }
        }
        for (std::size_t lane = 0; lane < cpu::kLanes; ++lane) {
          CAPTURE(name, layout, lane);
          CHECK(chi_square_sigmas(observed[lane], posterior) < kMostSigmas);
        }
      },
      warn_skipped);
}

TEST_CASE("with an alpha for each document, the chain follows that posterior") {
  const bool crowded = GENERATE(false, true);
  TinyCorpus corpus;
  corpus.own = {.row_of = {1, 0, 0, 1}, .rows = {0.2F, 0.3F, 2.5F, 1.5F, 0.4F, 0.2F}};
  if (crowded) corpus.others = {9, 14, 30};
  for_each_instruction_set(
      [&](const char* name) {
        CAPTURE(name, crowded);
        Assignments state(corpus.shard.tokens());
        Chain chain(work_of(corpus.shard, TinyCorpus::kTopics, TinyCorpus::kWords), state,
                    {.layout = RowLayout::kSparse});
        for (std::size_t topic = 0; topic < TinyCorpus::kTopics; ++topic)
          chain.totals[topic] += corpus.others[topic];
        CHECK(corpus.sigmas_from_posterior([&](std::uint64_t iteration, bool wanted) {
          chain.sweep({.seed = 7, .iteration = iteration, .priors = corpus.priors, .alphas = &corpus.own});
          return wanted ? &(state = chain.kernel->assignments()) : nullptr;
        }) < kMostSigmas);
      },
      warn_skipped);
}

TEST_CASE("the posterior test catches a token left in any of its own counts") {
  enum Bug : std::uint8_t { kNone, kInDocument, kInWord, kInTotal };
  const Bug bug = GENERATE(kNone, kInDocument, kInWord, kInTotal);
  const TinyCorpus corpus;
  const std::vector<std::size_t> document_of{0, 0, 0, 2, 2, 3};
  Assignments state(corpus.shard.tokens());
  Random random(3, Purpose::kSampling);
  const auto weight = [&](std::size_t token, Topic topic) {
    double in_document = corpus.priors.alpha[topic];
    double in_word = corpus.priors.beta;
    double total = TinyCorpus::kWords * corpus.priors.beta;
    for (std::size_t other = 0; other < state.size(); ++other) {
      if (state[other] != topic) continue;
      if (document_of[other] == document_of[token] && (other != token || bug == kInDocument)) ++in_document;
      if (corpus.shard.words[other] == corpus.shard.words[token] && (other != token || bug == kInWord))
        ++in_word;
      if (other != token || bug == kInTotal) ++total;
    }
    return in_document * in_word / total;
  };
  const double sigmas = corpus.sigmas_from_posterior([&](std::uint64_t /*iteration*/, bool wanted) {
    for (std::size_t token = 0; token < state.size(); ++token) {
      const double first = weight(token, 0);
      const double second = first + weight(token, 1);
      const double point = random.uniform() * (second + weight(token, 2));
      state[token] = (point >= first ? 1 : 0) + (point >= second ? 1 : 0);
    }
    return wanted ? &state : nullptr;
  });
  CAPTURE(bug, sigmas);
  CHECK((sigmas < kMostSigmas) == (bug == kNone));
}

}  // namespace
}  // namespace lyre::test
