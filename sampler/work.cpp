#include "sampler/work.hpp"

#include <utility>

#include "core/topic_tally.hpp"

namespace lyre {

std::vector<CountRows> count_word_topics(const Shard& shard, std::span<const Topic> assignments,
                                         std::uint32_t topics, std::size_t vocabulary_size,
                                         std::span<const std::span<const WordId>> word_lists) {
  // A counting sort by word, after which ends[word] is where that word's topics end.
  std::vector<std::uint64_t> ends = word_frequencies(shard, vocabulary_size);
  std::uint64_t tokens = 0;
  for (std::uint64_t& end : ends) tokens += std::exchange(end, tokens);
  std::vector<Topic> by_word(tokens);
  for (std::size_t token = 0; token < tokens; ++token)
    by_word[ends[shard.words[token]]++] = assignments[token];

  TopicTally tally(topics);
  std::vector<CountRows> tables;
  for (const std::span<const WordId> words : word_lists) {
    CountRows& rows = tables.emplace_back(topics);
    for (const WordId word : words) {
      const std::uint64_t begin = word == 0 ? 0 : ends[word - 1];
      for (std::uint64_t token = begin; token < ends[word]; ++token) tally.add(by_word[token]);
      if (begin < ends[word]) tally.drain([&](Topic topic, Count count) { rows.push(topic, count); });
      rows.end_row();
    }
  }
  return tables;
}

}  // namespace lyre
