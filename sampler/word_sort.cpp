#include "sampler/word_sort.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <functional>
#include <utility>

#include "core/parallel_rows.hpp"

namespace lyre {

UsedWords::UsedWords(const Shard& shard, std::size_t vocabulary_size, int threads) : size_(vocabulary_size) {
  constexpr std::size_t kTokensForWord = 16;
  if (vocabulary_size * kTokensForWord <= shard.tokens()) return;
  bits_.resize((vocabulary_size / 64) + 1);
  const std::vector<std::size_t> cuts = cut_evenly(shard.tokens(), threads, std::identity());
  parallel_for(threads, cuts.size() - 1, [&](std::size_t range, int /*thread*/) {
    for (const WordId word : shard.words.span().subspan(cuts[range], cuts[range + 1] - cuts[range])) {
      const std::atomic_ref<std::uint64_t> bits(bits_[word / 64]);
      if ((bits.load(std::memory_order_relaxed) & bit(word)) == 0)
        bits.fetch_or(bit(word), std::memory_order_relaxed);
    }
  });
  size_ = 0;
  before_.reserve(bits_.size());
  for (const std::uint64_t bits : bits_) before_.push_back(std::exchange(size_, size_ + count_ones(bits)));
}

WordSort::WordSort(const Shard& shard, const UsedWords& used, Documents documents,
                   std::span<const std::span<const WordId>> word_lists, int threads)
    : runs(word_lists.size()), shard_(&shard), used_(&used), documents_(documents), threads_(threads) {
  constexpr std::size_t kTokensForCounter = 4;
  constexpr std::size_t kLeastTokensForThread = 4096;
  const std::size_t tokens = shard.tokens() / documents.rounds;
  const std::size_t busy = std::clamp<std::size_t>(tokens / kLeastTokensForThread, 1, threads);
  if (busy == 1) threads_ = 1;
  const std::size_t ranges = std::clamp<std::size_t>(tokens / kTokensForCounter / (used.size() + 1), 1, busy);
  word_shares_ = std::bit_floor(busy / ranges);
  for (std::size_t range = 0; range < ranges; ++range) {
    cuts_.push_back(std::ranges::lower_bound(shard.offsets, range * shard.tokens() / ranges) -
                    shard.offsets.begin());
  }
  cuts_.push_back(shard.documents());

  counters_.resize(ranges);
  parallel_for(threads_, ranges,
               [&](std::size_t range, int /*thread*/) { counters_[range].assign(used.size(), 0); });
  for_each_token([](std::uint32_t /*document*/, std::uint64_t /*token*/, std::uint64_t& count) { ++count; });

  parallel_for(threads_, runs.size(), [&](std::size_t list, int /*thread*/) {
    Runs found;
    for (std::uint32_t row = 0; row < word_lists[list].size(); ++row) {
      const WordId word = word_lists[list][row];
      if (!used.has_number(word)) continue;
      const std::uint32_t number = used.number(word);
      std::uint64_t end = found.offsets.back();
      for (const LargeVector<std::uint64_t>& counts : counters_) end += counts[number];
      if (end == found.offsets.back()) continue;
      found.rows.push_back(row);
      found.offsets.push_back(end);
    }
    found.rows.shrink_to_fit();
    found.offsets.shrink_to_fit();
    runs[list] = std::move(found);
  });

  std::vector<std::uint64_t> firsts{documents.first_place};
  for (const Runs& list : runs) firsts.push_back(firsts.back() + list.tokens());
  parallel_for(threads_, runs.size(), [&](std::size_t list, int /*thread*/) {
    for (std::uint64_t& offset : runs[list].offsets) offset += firsts[list];
    std::uint64_t next = kPlaced + firsts[list];
    for (const std::uint32_t row : runs[list].rows) {
      const std::uint32_t number = used.number(word_lists[list][row]);
      for (LargeVector<std::uint64_t>& counts : counters_) next += std::exchange(counts[number], next);
    }
  });
}

}  // namespace lyre
