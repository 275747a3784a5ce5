// Each rank's input is a function of the seed and the rank, so any rank can work out any result.

#include "comm/allreduce.hpp"

#include <numeric>
#include "comm/broadcast_routing.hpp"
#include "comm/rotate.hpp"
#include "comm/sync_global_with_local.hpp"
#include "comm/sync_local_with_global.hpp"
#include "core/random.hpp"
#include "lyre/error.hpp"
#include "support/catch.hpp"
#include "support/job.hpp"

using namespace lyre;
using test::job;

namespace {

constexpr std::uint64_t kSeeds = 12;
constexpr int kOwner = -1;

/// A made-up vocabulary, with rows for its owners and for each rank.
struct Scenario {
  explicit Scenario(std::uint64_t seed)
      : random(seed, Purpose::kGenerate),
        topics(std::vector<std::uint32_t>{1, 7, 1000, kMaxTopics}[seed % 4]),
        frequencies(std::vector<std::size_t>{0, 3, 60}[seed % 3]) {
    for (std::size_t word = 0; word < frequencies.size(); ++word) frequencies[word] = random.at(word) % 9;
  }

  /// Empty, short and long rows, with small, large and negative counts.
  [[nodiscard]] CountRows rows(int rank, std::span<const WordId> words) const {
    CountRows made(topics);
    for (const WordId word : words) {
      Random draws = random.keyed(rank).keyed(word);
      const std::uint64_t gap = 1 + (topics >> draws.below(9));
      const std::uint64_t largest = draws.below(2) == 0 ? 2 : 100'000'000;
      for (std::uint64_t topic = draws.below(2 * gap); topic < topics; topic += 1 + draws.below(gap)) {
        const auto count = static_cast<Count>(1 + draws.below(largest));
        made.push(static_cast<Topic>(topic), draws.below(2) == 0 ? count : -count);
      }
      made.end_row();
    }
    return made;
  }

  [[nodiscard]] bool uses(int rank, WordId word) const { return random.keyed(rank).at(word) % 3 != 0; }

  [[nodiscard]] std::vector<WordId> used(int rank, std::vector<WordId> words) const {
    std::erase_if(words, [&](WordId word) { return !uses(rank, word); });
    return words;
  }

  Random random;
  std::uint32_t topics;
  std::vector<std::uint64_t> frequencies;
};

bool same_rows(const CountRows& left, const CountRows& right) { return left == right; }

}  // namespace

TEST_CASE("rotate brings each slice past every rank and home", "[ranks]") {
  Communicator& world = job();
  for (std::uint64_t seed = 0; seed < kSeeds; ++seed) {
    CAPTURE(seed);
    const Scenario scenario(seed);
    const WordPartition partition(scenario.frequencies, world.size(), 2);
    const auto slice_after = [&](int steps, int slice) {
      const int owner = (world.rank() + world.size() - steps) % world.size();
      return scenario.rows(kOwner, partition.words(owner, slice));
    };
    CountRows first = slice_after(0, 0);
    CountRows second = slice_after(0, 1);
    for (int step = 1; step <= world.size(); ++step) {
      PendingRows first_arriving = rotate(world, std::move(first));
      PendingRows second_arriving = rotate(world, std::move(second));
      second = std::move(second_arriving).take();
      first = std::move(first_arriving).take();
      CHECK(same_rows(first, slice_after(step, 0)));
      CHECK(same_rows(second, slice_after(step, 1)));
    }
  }
}

TEST_CASE("a pending operation may be dropped", "[ranks]") {
  const Scenario scenario(2);
  const std::vector<WordId> words{1, 2, 3};
  static_cast<void>(rotate(job(), scenario.rows(job().rank(), words)));
  CHECK(same_rows(rotate(job(), scenario.rows(kOwner, words)).take(), scenario.rows(kOwner, words)));
}

TEST_CASE("rotate sends little more than two bytes for a small count", "[ranks]") {
  Communicator& world = job();
  CountRows rows(1000);
  for (int row = 0; row < 500; ++row) {
    for (Topic topic = 0; topic < 1000; topic += 100) rows.push(topic, 1 + (row % 16));
    rows.end_row();
  }
  const std::uint64_t announced = PendingRows<CountRows>::bytes_to_send(rows);
  CHECK(announced <= (2 * rows.nonzeros()) + rows.rows() + 32);
  const std::uint64_t before = world.bytes_sent();
  rotate(world, std::move(rows)).wait();
  CHECK(world.bytes_sent() - before == (world.size() == 1 ? 0 : announced));
}

TEST_CASE("the two syncs move copies out and changes back", "[ranks]") {
  Communicator& world = job();
  for (std::uint64_t seed = 0; seed < kSeeds; ++seed) {
    CAPTURE(seed);
    const Scenario scenario(seed);
    const WordPartition partition(scenario.frequencies, world.size(), 2);
    const int slice = static_cast<int>(seed % 2);
    const std::vector<WordId> local_words = scenario.used(world.rank(), slice_words(partition, slice));
    const std::vector<WordId>& owned_words = partition.words(world.rank(), slice);
    const Routing routing = make_routing(world, partition, slice, local_words);

    CountRows owned = scenario.rows(kOwner, owned_words);
    PendingRows copies = sync_local_with_global(world, routing, owned);
    sync_global_with_local(world, routing, scenario.rows(world.rank(), local_words)).add_to(owned);
    const CountRows copied = std::move(copies).take();
    CHECK(same_rows(copied, scenario.rows(kOwner, local_words)));

    CountRows expected(scenario.topics);
    for (const WordId& word : owned_words) {
      CountRows row = scenario.rows(kOwner, {&word, 1});
      for (int rank = 0; rank < world.size(); ++rank) {
        if (scenario.uses(rank, word)) row = sum_rows(row, scenario.rows(rank, {&word, 1}));
      }
      expected.append(row, 0, 1);
    }
    CHECK(same_rows(owned, expected));
  }
}

TEST_CASE("a pull gives the same rows by broadcast, whichever ranks take part", "[ranks]") {
  Communicator& world = job();
  for (std::uint64_t seed = 0; seed < kSeeds; ++seed) {
    CAPTURE(seed);
    const Scenario scenario(seed);
    const WordPartition partition(scenario.frequencies, world.size(), 1);
    std::vector<WordId> words = slice_words(partition, 0);
    std::erase_if(words, [&](WordId word) {
      return (seed % 2 == 1 && world.rank() % 2 == 1) ||
             (word % 3 != 0 && !scenario.uses(world.rank(), word));
    });
    const BroadcastRouting routing = make_broadcast_routing(world, make_routing(world, partition, 0, words));
    const CountRows owned = scenario.rows(kOwner, partition.words(world.rank(), 0));
    CHECK(same_rows(sync_local_with_global(world, routing, owned).take(), scenario.rows(kOwner, words)));
  }
}

TEST_CASE("a chain carries messages of many pieces", "[ranks]") {
  const auto message_of = [](int rank) {
    Bytes message(std::size_t{300'001} * rank);
    for (std::size_t at = 0; at < message.size(); at += 999) message[at] = static_cast<std::byte>(at + rank);
    return message;
  };
  std::vector<int> members(job().size());
  std::iota(members.begin(), members.end(), 0);
  const std::vector<Bytes> messages = chain_broadcast(job(), message_of(job().rank()), members).get();
  for (const int rank : members) CHECK((messages.at(rank) == message_of(rank)));
}

TEST_CASE("allreduce gives every rank the sum of all rows", "[ranks]") {
  Communicator& world = job();
  for (std::uint64_t seed = 0; seed < kSeeds; ++seed) {
    CAPTURE(seed);
    const Scenario scenario(seed);
    const std::vector<WordId> words = slice_words(WordPartition(scenario.frequencies, 1, 1), 0);
    CountRows expected = CountRows::zeros(scenario.topics, words.size());
    for (int rank = 0; rank < world.size(); ++rank) expected = sum_rows(expected, scenario.rows(rank, words));
    CHECK(same_rows(allreduce(world, scenario.rows(world.rank(), words)).take(), expected));
  }
}

TEST_CASE("routing refuses words that are out of order") {
  Communicator alone = Communicator::alone();
  const WordPartition partition(std::vector<std::uint64_t>{5, 3}, 1, 1);
  CHECK_THROWS_AS(make_routing(alone, partition, 0, std::vector<WordId>{1, 0}), Error);
}
