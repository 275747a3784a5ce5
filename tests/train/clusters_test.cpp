#include "models/lda/clusters.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/random.hpp"
#include "fixtures.hpp"
#include "models/lda/centroids.hpp"
#include "models/lda/learned_priors.hpp"
#include "support/catch.hpp"
#include "support/job.hpp"

namespace lyre::test {
namespace {

constexpr WordId kWordsOfKind = 20;

/// Document d has words of kind d modulo `kinds`.
Documents documents_of_kinds(std::size_t count, std::size_t length, std::size_t kinds) {
  Random random(1, Purpose::kGenerate);
  Documents documents(count);
  for (std::size_t document = 0; document < count; ++document) {
    while (documents[document].size() < length)
      documents[document].push_back(
          static_cast<WordId>((document % kinds * kWordsOfKind) + random.below(kWordsOfKind)));
  }
  return documents;
}

/// The whole corpus's topics, from a start in which each document has the topic first(document). Collective.
template <typename First>
Assignments clustered(Communicator& world, const Documents& documents, std::uint32_t topics, int threads,
                      First first) {
  const SmallCorpus corpus(world, documents, std::size_t{topics} * kWordsOfKind);
  Assignments start;
  for (std::size_t index = 0; index < corpus.shard.documents(); ++index)
    start.insert(start.end(), corpus.shard.length(index),
                 static_cast<Topic>(first(corpus.shard.first_document + index)));
  cluster_documents(world, corpus.shard, document_lengths(world, corpus.shard), corpus.frequencies, topics, 1,
                    threads, start);
  return gather_assignments(world, start);
}

}  // namespace

TEST_CASE("a sketch has the words that exceed chance, weighed by the formula") {
  const std::vector<std::uint64_t> frequencies{10, 900, 90};
  const SketchVocabulary vocabulary(frequencies);
  Sketcher sketcher(vocabulary);
  const Sketch sketch = sketcher(std::vector<WordId>{0, 1, 2, 2, 2, 2, 1, 1, 1, 1});
  const double rare = std::log(1 / 0.1);
  const double repeated = 2 * std::log(4 / 0.9);
  REQUIRE(sketch.size() == 2);
  CHECK((sketch[0].row == 2 && sketch[1].row == 1));
  CHECK(std::abs(sketch[0].weight - (kSketchNorm * rare / std::hypot(rare, repeated))) < 2);
  CHECK(std::abs(sketch[1].weight - (kSketchNorm * repeated / std::hypot(rare, repeated))) < 2);
  CHECK(sketcher(std::vector<WordId>{}).empty());
}

TEST_CASE("a sketch keeps the heaviest words, and none past the commonest 65,535") {
  std::vector<std::uint64_t> frequencies(70'000, 2);
  frequencies.back() = 1;
  const SketchVocabulary vocabulary(frequencies);
  std::vector<WordId> document(50, 69'999);
  for (WordId word = 0; word < 2 * kMostSketchWords; ++word)
    document.insert(document.end(), 1 + (word % 2), word);
  Sketcher sketcher(vocabulary);
  const Sketch sketch = sketcher(document);
  CHECK(sketch.size() == kMostSketchWords);
  CHECK(std::ranges::all_of(
      sketch, [](SketchWord word) { return word.row % 2 == 1 && word.row < 2 * kMostSketchWords; }));
}

TEST_CASE("a sketch is compared with its own cluster as if it had never been summed") {
  Sketches all;
  all.add(std::vector<SketchWord>{{.row = 0, .weight = 300}, {.row = 1, .weight = 400}});
  all.add(std::vector<SketchWord>{{.row = 0, .weight = 140}, {.row = 2, .weight = 480}});
  all.add(std::vector<SketchWord>{{.row = 1, .weight = 500}});
  const std::vector<Member> members{
      {.cluster = 0, .copies = 3}, {.cluster = 0, .copies = 1}, {.cluster = 1, .copies = 1}};
  for (const bool damped : {false, true}) {
    Communicator alone = Communicator::alone();
    Centroids centroids(alone, all, 3, 2, damped, 1);
    centroids.sum(members);
    std::vector<float> scores;
    const float best = centroids.compare(all[0], members[0], scores);
    const double power = damped ? -0.1 : -0.25;
    const double share_of_word = damped ? std::sqrt(140.0 / 620) : 0.28;
    CHECK(std::abs(scores[0] - (300.0 / kSketchNorm * share_of_word * std::pow(5, power))) < 1e-3);
    CHECK(std::abs(scores[1] - (400.0 / kSketchNorm * std::pow(2, power))) < 1e-3);
    CHECK(best == scores[1]);
  }
}

TEST_CASE("documents move whole to the topic of their kind, on any ranks and threads", "[ranks]") {
  constexpr std::uint32_t kKinds = 20;
  // Two documents in five start in a wrong topic.
  const auto first = [](std::size_t document) {
    return (document + (document / kKinds % 5 < 3 ? 0 : document / kKinds % 7)) % kKinds;
  };
  for (const std::size_t length : {6, 100}) {
    Documents documents = documents_of_kinds(2000, length, kKinds);
    documents.emplace_back();
    Assignments expected;
    for (std::size_t token = 0; token < 2000 * length; ++token) expected.push_back(token / length % kKinds);
    CHECK(clustered(job(), documents, kKinds, 1, first) == expected);
    CHECK(clustered(job(), documents, kKinds, 3, first) == expected);
  }
}

TEST_CASE("a mixed document is shared among its kinds, and ranks and threads change nothing", "[ranks]") {
  Documents documents = documents_of_kinds(900, 80, 3);
  for (std::size_t document = 0; document < 90; document += 3)
    documents[document].insert(documents[document].end(), documents[document + 1].begin(),
                               documents[document + 1].end());
  const auto first = [](std::size_t document) { return document % 3; };
  const Assignments topics = clustered(job(), documents, 3, 2, first);
  const auto mixed = std::span(topics).first(160);
  CHECK(std::set(mixed.begin(), mixed.end()).size() == 2);
  CHECK(std::abs(std::ranges::count(mixed, mixed.front()) - 80) < 40);
  Communicator alone = Communicator::alone();
  CHECK(topics == clustered(alone, documents, 3, 1, first));
}

TEST_CASE("a few clusters recover from a start that has them all in one", "[ranks]") {
  const Assignments topics =
      clustered(job(), documents_of_kinds(600, 100, 2), 2, 1, [](std::size_t) { return 0; });
  Assignments expected;
  for (std::size_t token = 0; token < topics.size(); ++token)
    expected.push_back((topics[0] + (token / 100)) % 2);
  CHECK(topics == expected);
}

TEST_CASE("clusters need enough for each topic, and priors are then learned from iteration 10") {
  CHECK(clustering_pays({{.count = 20, .cells = 3000}}, 20));
  CHECK(!clustering_pays({{.count = 20, .cells = 3000}}, 21));
  CHECK(!clustering_pays({{.count = 0, .cells = 3000}, {.count = 5000, .cells = 100}}, 20));
  CHECK(gpu_outruns_clustering({{.count = 2000, .cells = 1'000'000}}));
  CHECK(!gpu_outruns_clustering({{.count = 20, .cells = 100'000'000}}));
  const ModelOptions model;
  CHECK(!learns_priors_after(model, 9, true));
  CHECK(learns_priors_after(model, 10, true));
  CHECK(!learns_priors_after(model, 40, false));
  CHECK(learns_priors_after(model, 50, false));
}

}  // namespace lyre::test
