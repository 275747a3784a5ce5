#include "core/word_partition.hpp"

#include <algorithm>
#include <functional>
#include <queue>
#include <utility>

namespace lyre {

WordPartition::WordPartition(std::span<const std::uint64_t> frequencies, int ranks, int slices)
    : ranks_(ranks), slices_(slices), parts_(static_cast<std::size_t>(ranks) * slices) {
  std::vector<WordId> by_frequency;
  for (std::size_t word = 0; word < frequencies.size(); ++word) {
    if (frequencies[word] > 0) by_frequency.push_back(static_cast<WordId>(word));
  }
  std::stable_sort(by_frequency.begin(), by_frequency.end(),
                   [&](WordId left, WordId right) { return frequencies[left] > frequencies[right]; });

  using TokensAndPart = std::pair<std::uint64_t, std::size_t>;
  std::priority_queue<TokensAndPart, std::vector<TokensAndPart>, std::greater<>> lightest;
  for (std::size_t part = 0; part < parts_.size(); ++part) lightest.emplace(0, part);
  for (const WordId word : by_frequency) {
    const auto [tokens, part] = lightest.top();
    lightest.pop();
    parts_[part].push_back(word);
    lightest.emplace(tokens + frequencies[word], part);
  }
}

}  // namespace lyre
