#include "sampler/work.hpp"

#include <utility>

#include "core/topic_tally.hpp"

namespace lyre {

namespace {

void append_word_counts(const Shard& shard, std::span<const Topic> assignments, std::uint32_t topics,
                        std::span<const std::uint64_t> frequencies,
                        std::span<const std::span<const WordId>> word_lists, std::vector<CountRows>& tables) {
  // A counting sort of the listed words' tokens, after which ends[word] is where that word's topics end.
  constexpr std::uint64_t kNotListed = ~std::uint64_t{0};
  std::vector<std::uint64_t> ends(frequencies.size(), kNotListed);
  std::uint64_t tokens = 0;
  for (const std::span<const WordId> words : word_lists) {
    for (const WordId word : words) ends[word] = std::exchange(tokens, tokens + frequencies[word]);
  }
  std::vector<Topic> by_word(tokens);
  for (std::size_t token = 0; token < shard.tokens(); ++token) {
    if (std::uint64_t& end = ends[shard.words[token]]; end != kNotListed) by_word[end++] = assignments[token];
  }

  TopicTally tally(topics);
  for (const std::span<const WordId> words : word_lists) {
    CountRows& rows = tables.emplace_back(topics);
    for (const WordId word : words) {
      for (const Topic topic : std::span(by_word).first(ends[word]).last(frequencies[word])) tally.add(topic);
      if (frequencies[word] > 0) tally.drain([&](Topic topic, Count count) { rows.push(topic, count); });
      rows.end_row();
    }
  }
}

}  // namespace

std::vector<CountRows> count_word_topics(const Shard& shard, std::span<const Topic> assignments,
                                         std::uint32_t topics, std::size_t vocabulary_size,
                                         std::span<const std::span<const WordId>> word_lists) {
  const std::vector<std::uint64_t> frequencies = word_frequencies(shard, vocabulary_size);
  std::vector<CountRows> tables;
  // In two halves, because the sort's buffer would otherwise set a run's peak memory.
  const std::size_t half = word_lists.size() / 2;
  for (const auto lists : {word_lists.first(half), word_lists.subspan(half)}) {
    if (!lists.empty()) append_word_counts(shard, assignments, topics, frequencies, lists, tables);
  }
  return tables;
}

}  // namespace lyre
