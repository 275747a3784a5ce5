// Milliseconds and bytes for each collective, on a table of 100,000 Zipf words by 1,000 topics.
// Start it with mpirun.
#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <exception>

#include "comm/allreduce.hpp"
#include "comm/broadcast_routing.hpp"
#include "comm/rotate.hpp"
#include "comm/sync_global_with_local.hpp"
#include "comm/sync_local_with_global.hpp"
#include "core/random.hpp"
#include "core/topic_tally.hpp"
#include "timing.hpp"

namespace lyre::bench {
namespace {

constexpr std::uint32_t kTopics = 1000;
constexpr std::size_t kWords = 100'000;

std::uint64_t zipf_frequency(WordId word) { return (1'000'000 / (word + 10)) + 1; }

CountRows random_rows(std::span<const WordId> words, Random random) {
  CountRows rows(kTopics);
  TopicTally tally(kTopics);
  for (const WordId word : words) {
    // Training leaves a word in about as many topics as the square root of its tokens.
    for (std::uint64_t entries = 0; entries * entries < 4 * zipf_frequency(word); ++entries) {
      tally.add(static_cast<Topic>(random.below(kTopics)), static_cast<Count>(1 + random.below(1 + entries)));
    }
    tally.drain([&](Topic topic, Count count) { rows.push(topic, count); });
    rows.end_row();
  }
  return rows;
}

/// Times collective(a copy of `input`), to the end of its slowest rank.
template <typename Collective>
void report(Communicator& world, const char* name, const CountRows& input, Collective collective) {
  constexpr int kRepeats = 7;
  CountRows copy(kTopics);
  std::uint64_t sent_before = 0;
  const double seconds = median_seconds(
      kRepeats,
      [&] {
        copy = input.clone();
        world.barrier();
        sent_before = world.bytes_sent();
      },
      [&] {
        collective(std::move(copy));
        world.barrier();
      });
  const auto megabytes = static_cast<double>(world.allreduced(world.bytes_sent() - sent_before)) / 1e6;
  if (world.is_root())
    fmt::print("{:24}{:10.2f}{:10.2f}{:10.0f}\n", name, seconds * 1e3, megabytes, megabytes / seconds);
}

void time_collectives(Communicator& world) {
  std::vector<std::uint64_t> frequencies(kWords);
  for (WordId word = 0; word < kWords; ++word) frequencies[word] = zipf_frequency(word);
  const WordPartition partition(frequencies, world.size(), 1);
  const Random random = Random(1, Purpose::kGenerate).keyed(world.rank());
  const std::vector<WordId> all_words = slice_words(partition, 0);
  std::vector<WordId> local_words = all_words;
  std::erase_if(local_words,
                [&](WordId word) { return random.at(word) % (2ULL * world.size()) >= frequencies[word]; });
  const Routing routing = make_routing(world, partition, 0, local_words);
  CountRows owned = random_rows(partition.words(world.rank(), 0), random);

  if (world.is_root())
    fmt::print("{:24}{:>10}{:>10}{:>10}\n", fmt::format("{} ranks", world.size()), "ms", "MB sent", "MB/s");
  report(world, "rotate", owned, [&](CountRows rows) { rotate(world, std::move(rows)).take(); });
  report(world, "sync_local_with_global", owned,
         [&](const CountRows& rows) { sync_local_with_global(world, routing, rows).take(); });
  const BroadcastRouting broadcast = make_broadcast_routing(world, routing);
  report(world, "  by broadcast", owned,
         [&](const CountRows& rows) { sync_local_with_global(world, broadcast, rows).take(); });
  // As under a staggered lgs.
  const Routing half =
      make_routing(world, partition, 0, std::span(local_words).first(world.rank() % 2 * local_words.size()));
  const BroadcastRouting half_broadcast = make_broadcast_routing(world, half);
  report(world, "  by half the ranks", owned,
         [&](const CountRows& rows) { sync_local_with_global(world, half, rows).take(); });
  report(world, "    by broadcast", owned,
         [&](const CountRows& rows) { sync_local_with_global(world, half_broadcast, rows).take(); });
  report(world, "sync_global_with_local", random_rows(local_words, random), [&](CountRows changes) {
    sync_global_with_local(world, routing, std::move(changes)).add_to(owned);
  });
  report(world, "allreduce", random_rows(all_words, random),
         [&](CountRows rows) { allreduce(world, std::move(rows)).take(); });
}

}  // namespace
}  // namespace lyre::bench

int main() {
  lyre::Communicator world = lyre::Communicator::world();
  try {
    lyre::bench::time_collectives(world);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "bench_collectives: %s\n", error.what());
    world.abort(1);
  }
}
