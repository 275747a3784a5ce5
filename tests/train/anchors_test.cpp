#include "models/lda/anchors.hpp"

#include <algorithm>
#include <set>

#include "core/random.hpp"
#include "fixtures.hpp"
#include "models/lda/warm_up.hpp"
#include "support/catch.hpp"
#include "support/job.hpp"

namespace lyre::test {
namespace {

/// The whole corpus's starting topics. Collective.
Assignments anchored(Communicator& world, const SmallCorpus& corpus, std::uint32_t topics,
                     std::uint64_t seed = 1, int threads = 1) {
  const Anchors anchors(world, corpus.shard, corpus.frequencies, topics, seed, threads);
  return gather_assignments(world, anchors.starting_assignments());
}

}  // namespace

TEST_CASE("anchors are the words that documents dwell on, not the commonest", "[ranks]") {
  // Word 0 is spread evenly. Words 1 and 2 come in bursts, and the last document has neither.
  Documents documents(40, {0, 0, 0, 0});
  for (WordId document = 0; document < 39; ++document) {
    documents[document].insert(documents[document].end(), 3, 1 + (document % 2));
    documents[document].push_back(3 + document);
  }
  documents.back().insert(documents.back().end(), {3, 4, 5, 6});
  const SmallCorpus corpus(job(), documents, 42);
  const std::vector<WordId> words = Anchors(job(), corpus.shard, corpus.frequencies, 2, 1).words();
  REQUIRE(std::set(words.begin(), words.end()) == std::set<WordId>{1, 2});

  const Assignments topics = anchored(job(), corpus, 2);
  const Assignments scattered = starting_assignments(InitChoice::kAuto, corpus.whole, 2, 1);
  for (std::size_t token = 0; token < topics.size(); ++token) {
    const std::size_t document = token / 8;
    CHECK(topics[token] == (document == 39 ? scattered[token] : (words[0] == 1 + (document % 2) ? 0 : 1)));
  }
}

TEST_CASE("a document is shared among its anchors by their surprise", "[ranks]") {
  // Words 0 and 1 are equally over-represented, three to one, among words that occur once.
  Documents documents(2);
  documents[0].assign(3000, 0);
  documents[0].resize(4000, 1);
  for (WordId word = 2; word < 4002; ++word) documents[1].push_back(word);
  const Assignments topics = anchored(job(), SmallCorpus(job(), documents, 4002), 2);
  const auto first = std::count(topics.begin(), topics.begin() + 4000, 0);
  CHECK(std::max(first, 4000 - first) == Approx(3000).margin(1));
}

TEST_CASE("with few words and no repeats, every topic still gets tokens", "[ranks]") {
  Documents documents;
  for (WordId document = 0; document < 300; ++document) documents.push_back({document % 3});
  const SmallCorpus corpus(job(), documents, 5);
  CHECK(Anchors(job(), corpus.shard, corpus.frequencies, 8, 1).words().size() == 3);
  const Assignments topics = anchored(job(), corpus, 8);
  CHECK(std::set(topics.begin(), topics.end()) == std::set<Topic>{0, 1, 2, 3, 4, 5, 6, 7});
}

TEST_CASE("anchors depend on the seed, and not on ranks or threads", "[ranks]") {
  const Documents documents = ragged_documents(700, 60);
  const SmallCorpus corpus(job(), documents, 60);
  Communicator alone = Communicator::alone();
  const Assignments topics = anchored(job(), corpus, 9);
  CHECK(topics == anchored(alone, SmallCorpus(alone, documents, 60), 9, 1, 3));
  CHECK(topics != anchored(job(), corpus, 9, 2));
}

TEST_CASE("a poll of a large corpus finds the same anchors on any number of ranks", "[ranks]") {
  // The frequencies claim enough tokens elsewhere that only one document in four votes.
  Documents documents;
  for (WordId word = 0; word < 400; ++word) documents.push_back({word, word});
  const auto voted_for = [&](Communicator& world) {
    SmallCorpus corpus(world, documents, 401);
    corpus.frequencies.back() = 20'000'000;
    std::vector<WordId> words = Anchors(world, corpus.shard, corpus.frequencies, 60, 1).words();
    std::ranges::sort(words);
    return words;
  };
  Communicator alone = Communicator::alone();
  CHECK(voted_for(job()) == voted_for(alone));
}

TEST_CASE("a chain starts from its anchors unless told to start uniformly", "[ranks]") {
  const SmallCorpus corpus(job(), ragged_documents(40, 60), 60);
  ModelOptions model;
  model.topics = 9;
  for (const InitChoice init : {InitChoice::kAuto, InitChoice::kUniform}) {
    TrainOptions options;
    options.init = init;
    options.device = DeviceChoice::kCpu;
    const Assignments start =
        assignments_of(Trainer(job(), corpus.shard, corpus.frequencies, model, options).state());
    const bool same = gather_assignments(job(), start) == anchored(job(), corpus, 9, options.seed);
    CHECK(same == (init == InitChoice::kAuto));
  }
}

}  // namespace lyre::test
