#include "corpus/shard/word_counts.hpp"

#include <algorithm>

#include "core/parallel.hpp"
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

/// Adds up what count(batch, counts, thread) does for every batch. Each thread has counts of its own, so
/// there are only as many threads as keep those smaller than the batches.
template <typename CountBatch>
std::vector<std::uint64_t> count_by_id(const Batches& batches, std::size_t ids, int threads,
                                       CountBatch count) {
  std::size_t codes = 0;
  for (const Batch& batch : batches) codes += batch.codes.size();
  std::vector<std::vector<std::uint64_t>> counts(
      std::min<std::size_t>(threads, 1 + (codes / (4 * (ids + 1)))));
  parallel_for(static_cast<int>(counts.size()), batches.size(), [&](std::size_t index, int thread) {
    counts[thread].resize(ids);
    count(batches[index], counts[thread].data(), thread);
  });
  counts[0].resize(ids);
  constexpr std::size_t kIdsInPiece = 8192;
  parallel_for(threads, (ids + kIdsInPiece - 1) / kIdsInPiece, [&](std::size_t piece, int /*thread*/) {
    for (const std::vector<std::uint64_t>& more : std::span(counts).subspan(1)) {
      const std::size_t end = std::min(more.size(), (piece + 1) * kIdsInPiece);
      for (std::size_t id = piece * kIdsInPiece; id < end; ++id) counts[0][id] += more[id];
    }
  });
  return std::move(counts[0]);
}

}  // namespace

std::vector<std::uint64_t> count_tokens(const Batches& batches, std::size_t ids, int threads) {
  return count_by_id(batches, ids, threads, [](const Batch& batch, std::uint64_t* tokens, int /*thread*/) {
    for_each_code(batch.codes, [tokens](WordId word, std::uint32_t count) { tokens[word] += count; });
  });
}

std::vector<std::uint64_t> count_documents(const Batches& batches, std::size_t ids, bool matrix,
                                           int threads) {
  std::vector<std::vector<bool>> seen_by(threads);
  return count_by_id(batches, ids, threads, [&](const Batch& batch, std::uint64_t* documents, int thread) {
    if (matrix) {
      for_each_entry(batch.codes, [&](WordId word, std::uint64_t /*count*/) { ++documents[word]; });
      return;
    }
    std::vector<bool>& seen = seen_by[thread];
    seen.resize(ids);
    for (std::size_t r = 0; r < batch.records(); ++r) {
      for_each_code(batch.record(r), [&](WordId word, std::uint32_t /*count*/) {
        documents[word] += seen[word] ? 0 : 1;
        seen[word] = true;
      });
      for_each_code(batch.record(r), [&](WordId word, std::uint32_t /*count*/) { seen[word] = false; });
    }
  });
}

std::vector<Occurrences> count_occurrences(const Batches& batches, std::size_t worker, std::size_t ids) {
  std::vector<Occurrences> counts(ids);
  std::vector<std::uint64_t> last_seen(ids);
  std::uint64_t record = 0;
  for (const Batch& batch : batches) {
    if (batch.worker != worker) continue;
    for (std::size_t r = 0; r < batch.records(); ++r) {
      ++record;
      for_each_entry(batch.record(r), [&](WordId word, std::uint64_t count) {
        counts[word].tokens += count;
        counts[word].documents += last_seen[word] != record ? 1 : 0;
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
