#include "corpus/shard/word_counts.hpp"

#include "core/random.hpp"
#include "corpus/shard/wire.hpp"

namespace lyre::corpus {
namespace {

struct CountList {
  StringTable words;
  std::vector<Occurrences> counts;

  void push_back(const WordCounts& from, std::size_t word) {
    words.push_back(from.words[word]);
    counts.push_back(from.counts[word]);
  }
  [[nodiscard]] Bytes packed() const {
    Bytes message;
    put(message, words);
    put(message, counts);
    return message;
  }
};

WordCounts sum_of_lists(const std::vector<Bytes>& messages) {
  WordCounts sum;
  for (std::span<const std::byte> message : messages) {
    CountList list;
    take(message, list.words);
    take(message, list.counts);
    for (std::size_t word = 0; word < list.counts.size(); ++word)
      sum.add(list.words[word], list.counts[word]);
  }
  return sum;
}

}  // namespace

std::vector<Occurrences> count_occurrences(const Batches& batches, std::size_t worker, std::size_t ids,
                                           bool matrix) {
  std::vector<Occurrences> counts(ids);
  std::vector<std::uint64_t> last_seen(ids);
  std::uint64_t record = 0;
  for (const Batch& batch : batches) {
    if (worker != kEveryWorker && batch.worker != worker) continue;
    for (std::size_t r = 0; r < batch.records(); ++r) {
      ++record;
      for_each_entry(batch.record(r), [&](WordId word, std::uint64_t count) {
        counts[word].tokens += count;
        counts[word].documents += matrix || last_seen[word] != record ? 1 : 0;
        last_seen[word] = record;
      });
    }
  }
  return counts;
}

WordCounts merge_counts(Communicator& world, WordCounts mine, const std::function<bool(Occurrences)>& keep) {
  if (world.size() > 1) {
    std::vector<CountList> lists(world.size());
    for (std::size_t word = 0; word < mine.counts.size(); ++word) {
      // Scrambled, or the words of one rank would crowd into a few slots of its dictionary.
      lists[scramble(std::hash<std::string_view>()(mine.words[word])) % lists.size()].push_back(mine, word);
    }
    std::vector<Bytes> outgoing;
    outgoing.reserve(lists.size());
    for (const CountList& list : lists) outgoing.push_back(list.packed());
    mine = sum_of_lists(world.alltoall(std::move(outgoing)));
  }
  CountList kept;
  for (std::size_t word = 0; word < mine.counts.size(); ++word) {
    if (keep(mine.counts[word])) kept.push_back(mine, word);
  }
  return sum_of_lists(world.allgather(kept.packed()));
}

}  // namespace lyre::corpus
