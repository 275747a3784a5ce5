#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <string_view>

#include "analysis/coherence.hpp"
#include "analysis/topic_map.hpp"
#include "analysis/topic_measures.hpp"
#include "core/held_out.hpp"
#include "cpu/cpu_kernel.hpp"
#include "cpu/fold_in.hpp"
#include "inference/inference.hpp"
#include "report/grouping.hpp"
#include "store/plain_text.hpp"
#include "support/catch.hpp"

namespace lyre {
namespace {

constexpr WordId kRandomWords = 60;

/// Rows run from full to empty, so that both of the kernel's paths are taken.
TopicWeights random_weights(std::uint32_t topics) {
  Random random(topics, Purpose::kGenerate);
  Priors priors{.alpha = std::vector<double>(topics), .beta = 0.02};
  for (double& alpha : priors.alpha) alpha = 0.01 + random.uniform() / 4;
  std::vector<double> totals(topics);
  std::vector<std::vector<float>> table(kRandomWords, std::vector<float>(topics));
  for (WordId word = 0; word < kRandomWords; ++word) {
    for (std::uint32_t topic = 0; topic < topics; ++topic) {
      if (random.below(word + 1) == 0) totals[topic] += table[word][topic] = 1 + random.below(50);
    }
  }
  TopicWeights weights(priors, totals, kRandomWords);
  for (WordId word = 0; word < kRandomWords; ++word) {
    for (std::uint32_t topic = 0; topic < topics; ++topic) {
      if (table[word][topic] > 0) weights.push(topic, table[word][topic]);
    }
    weights.end_row(word);
  }
  return weights;
}

std::vector<WordId> random_tokens(std::size_t length, std::uint64_t seed, WordId words = kRandomWords) {
  Random random(seed, Purpose::kGenerate);
  std::vector<WordId> tokens(length);
  for (WordId& word : tokens) word = random.below(words);
  return tokens;
}

/// theta_k phi_kw for each topic.
std::vector<double> joint(const TopicWeights& model, std::vector<double> theta, WordId word) {
  std::vector<double> smoothed(model.topics(), model.priors().beta);
  const WeightRow row = model.row(word);
  for (std::size_t at = 0; at < row.topics.size(); ++at) smoothed[row.topics[at]] += row.weights[at];
  for (std::size_t topic = 0; topic < theta.size(); ++topic)
    theta[topic] *= smoothed[topic] / model.mass(topic);
  return theta;
}

double sum_of(const std::vector<double>& values) { return std::reduce(values.begin(), values.end()); }

std::vector<double> plain_em(const TopicWeights& model, const std::vector<WordId>& tokens) {
  std::vector<double> theta = model.priors().alpha;
  for (int step = 0; step < 50; ++step) {
    std::vector<double> next = model.priors().alpha;
    for (const WordId word : tokens) {
      const std::vector<double> weights = joint(model, theta, word);
      const double sum = sum_of(weights);
      for (std::size_t topic = 0; topic < next.size(); ++topic) next[topic] += weights[topic] / sum;
    }
    theta = next;
  }
  return theta;
}

std::vector<float> fitted(const TopicWeights& model, const std::vector<WordId>& tokens) {
  FoldIn fold_in(model);
  const std::span<const float> result = fold_in.fit(tokens);
  return {result.begin(), result.end()};
}

WordList list_of(std::initializer_list<WordId> words) {
  WordList list;
  for (const WordId word : words) list.push_back({word, 1});
  return list;
}

Cooccurrence count_letters(const WordList& topic, Windows windows) {
  Cooccurrence counts({&topic, 1}, windows);
  for (const std::string_view letters : {"abacdabe", "bccd", "efefa", "ddd", "ac"}) {
    counts.add_document(std::vector<WordId>(letters.begin(), letters.end()));
  }
  return counts;
}

std::vector<std::string> groups_of(const std::vector<std::string>& values) {
  StringTable table;
  for (const std::string& value : values) table.push_back(value);
  return group_values(read_column("column", table), 40).labels;
}

}  // namespace

TEST_CASE("fold-in matches plain EM in double precision") {
  for (const std::uint32_t topics : {1, 5, 16, 100}) {
    const TopicWeights model = random_weights(topics);
    const std::vector<WordId> tokens = random_tokens(45, 1);
    const std::vector<double> theta = plain_em(model, tokens);
    FoldIn fold_in(model);
    fold_in.fit(random_tokens(200, 2));
    const std::span<const float> result = fold_in.fit(tokens);
    for (std::size_t topic = 0; topic < topics; ++topic) {
      CHECK(result[topic] + model.priors().alpha[topic] == Approx(theta[topic]).epsilon(1e-3));
    }
    const std::vector<WordId> others = random_tokens(30, 3);
    double expected = 0;
    for (const WordId word : others) expected += std::log(sum_of(joint(model, theta, word)) / sum_of(theta));
    CHECK(fold_in.log_probability(others) == Approx(expected).epsilon(1e-5));
  }
}

TEST_CASE("fold-in gives the same bits in any order of tokens and with any instruction set") {
  const TopicWeights model = random_weights(150);
  std::vector<WordId> tokens = random_tokens(90, 4);
  const std::vector<float> expected = fitted(model, tokens);
  std::ranges::reverse(tokens);
  for (const char* name : {"portable", "avx2", "avx512"}) {
    limit_instruction_set(name);
    CHECK(fitted(model, tokens) == expected);
  }
  CHECK(fitted(model, {}) == std::vector<float>(150));
}

TEST_CASE("fold-in keeps a document's tokens at the extremes of the priors") {
  for (const double alpha : {kMinPrior, kMaxPrior}) {
    for (const double beta : {kMinPrior, kMaxPrior}) {
      TopicWeights model({.alpha = {alpha, alpha, alpha}, .beta = beta}, {4e9, 1, 0}, 3);
      model.push(0, 2e9F);
      model.end_row(0);
      model.push(1, 1);
      model.end_row(1);
      const std::vector<float> tokens = fitted(model, random_tokens(1000, 5, 3));
      CHECK(std::reduce(tokens.begin(), tokens.end()) == Approx(1000).epsilon(1e-4));
    }
  }
}

TEST_CASE("completion adds up the same in pieces and on threads") {
  const TopicWeights model = random_weights(20);
  Shard shard;
  for (std::size_t length = 0; length < 40; ++length) {
    for (const WordId word : random_tokens(length, length)) shard.words.push_back(word);
    shard.end_document();
  }
  const Completion whole = Inference(model, {.threads = 1}).complete({&shard});
  Completion pieces = Inference(model, {.threads = 3}).complete({&shard, 0, 17});
  pieces += Inference(model, {.threads = 2}).complete({&shard, 17, 40});
  CHECK(pieces.surprise == whole.surprise);
  CHECK(whole.documents == 38);
  CHECK(whole.tokens == 399);
}

TEST_CASE("the held-out documents are those that stored runs left out") {
  std::vector<DocumentId> chosen;
  for (DocumentId document = 0; document < 100'000; ++document) {
    if (is_held_out(document, 0.1)) chosen.push_back(document);
  }
  CHECK(chosen.size() == Approx(10'000).margin(300));
  chosen.resize(5);
  CHECK(chosen == std::vector<DocumentId>{1, 3, 16, 17, 26});
}

TEST_CASE("coherence matches gensim 4.4, and the figures for true windows") {
  const WordList topic = list_of({'a', 'b', 'c'});
  const auto near = [](double value) { return Approx(value).epsilon(0).margin(1e-11); };
  CHECK(*count_letters(topic, {}).u_mass(topic) == near(-0.501359132255));
  CHECK(*count_letters(topic, {3, true}).npmi(topic) == near(-0.023793675634));
  CHECK(*count_letters(topic, {3, false}).npmi(topic) == near(0.071351897319));
  CHECK(*count_letters(topic, {3, true}).c_v(topic) == near(0.543955498987));
  CHECK(*count_letters(topic, {3, false}).c_v(topic) == near(0.649557937805));
  for (const bool as_gensim : {false, true}) {
    CHECK(*count_letters(topic, {10, as_gensim}).npmi(topic) == near(0.186398699800));
    CHECK(*count_letters(topic, {110, as_gensim}).c_v(topic) == near(0.719602894997));
  }
  const WordList absent = list_of({'z', 'a'});
  CHECK(count_letters(absent, {}).npmi(absent) == 0);
  CHECK_FALSE(count_letters(absent, {}).u_mass(absent));
  const WordList partly = list_of({'z', 'a', 'b', 'c'});
  CHECK(*count_letters(partly, {}).u_mass(partly) == near(-0.501359132255));
  const WordList wholly = list_of({'y', 'z'});
  for (const auto measure : {&Cooccurrence::u_mass, &Cooccurrence::npmi, &Cooccurrence::c_v})
    CHECK_FALSE((count_letters(wholly, {}).*measure)(wholly));
  CHECK(count_letters(absent, {}).absent_words() == 1);
  CHECK_FALSE(count_letters(topic, {}).npmi(list_of({'a'})));
}

TEST_CASE("windows are counted as if each were looked at") {
  // Word 0 has many partners and the others one, so that both ways of finding them are used.
  std::vector<WordList> topics;
  for (WordId word = 1; word < 50; ++word) topics.push_back(list_of({0, word}));
  const std::vector<WordId> tokens = random_tokens(3000, 6);
  constexpr std::ptrdiff_t kLength = 4;
  Cooccurrence counts(topics, {kLength});
  counts.add_document(tokens);
  for (const WordList& topic : topics) {
    double first = 0;
    double both = 0;
    double windows = 0;
    for (auto start = tokens.begin(); tokens.end() - start >= kLength; ++start, ++windows) {
      if (std::count(start, start + kLength, 0) == 0) continue;
      ++first;
      if (std::count(start, start + kLength, topic[1].word) > 0) ++both;
    }
    CHECK(*counts.u_mass(topic) == Approx(std::log((both / windows + 1e-12) / (first / windows))));
  }
}

TEST_CASE("diversity and agreement count top words") {
  const std::vector first{list_of({1, 2, 3}), list_of({3, 4, 5})};
  const std::vector second{list_of({5, 4, 9}), list_of({3, 2, 1})};
  CHECK(diversity(first) == Approx(5.0 / 6));
  CHECK(agreement(first, first) == 1);
  CHECK(agreement(first, second) == Approx(5.0 / 6));
  CHECK(agreement(first, std::vector{first[0], first[0]}) == Approx(4.0 / 6));
}

TEST_CASE("the map keeps families of topics together, and discs apart") {
  constexpr WordId kTopics = 24;
  constexpr WordId kFamilies = 4;
  std::vector<WordList> topics;
  topics.reserve(kTopics);
  for (WordId topic = 0; topic < kTopics; ++topic)
    topics.push_back(list_of({topic % kFamilies, 100 + topic}));
  const std::vector<Disc> discs = map_topics(nearest_topics(topics, 12), std::vector(kTopics, 1.0 / kTopics));
  for (WordId topic = 0; topic < kTopics; ++topic) {
    std::set<std::pair<double, WordId>> others;
    for (WordId other = 0; other < kTopics; ++other) {
      if (other != topic)
        others.emplace(std::hypot(discs[topic].x - discs[other].x, discs[topic].y - discs[other].y), other);
    }
    CHECK(others.begin()->second % kFamilies == topic % kFamilies);
    CHECK(others.begin()->first >= 2 * discs[topic].radius);
  }
}

TEST_CASE("metadata is grouped by its kind") {
  using Texts = std::vector<std::string>;
  CHECK(groups_of({"2001", "999", "2001.0", " 2003", "", "NA"}) == Texts{"999", "2001", "2003"});
  CHECK(groups_of({"2001-05-02", "2002-01-01T10:00", "2003-07", "2001-06-01"}) ==
        Texts{"2001-05", "2001-06", "2002-01", "2003-07"});
  CHECK(groups_of({"2001-05-02", "2002-01-01", "2002-01-01"}) == Texts{"2001", "2002"});
  CHECK(groups_of({"2020-01-05", "2020-01-03"}) == Texts{"2020-01-03", "2020-01-05"});
  CHECK(groups_of({"b", "a", "b", "a"}) == Texts{"a", "b"});
  CHECK(groups_of({"A title", "Another", "A third"}).empty());
  CHECK(groups_of({"same", "same"}).empty());
  Texts ratings;
  for (int rating = 0; rating < 100; ++rating) ratings.push_back(std::to_string(rating / 100.0));
  CHECK(groups_of(ratings).size() == 10);
  CHECK(groups_of(ratings)[3] == "0.3 to 0.4");
}

TEST_CASE("cells read back as they were written") {
  const std::vector<std::string> cells{"=1+1",     "a\tb\r\n",       "",
                                       "'quoted'", "back\\slash\\t", "\x1b\u0085\u2028é"};
  std::string row;
  for (const std::string& cell : cells) {
    append_cell(row, cell);
    row += '\t';
  }
  row.pop_back();
  CHECK(read_cells(row) == cells);
}

}  // namespace lyre
