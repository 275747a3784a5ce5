#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "core/narrow_vector.hpp"
#include "core/types.hpp"

namespace lyre {

/// Counts the words of one document at a time, without sorting them.
class WordTally {
 public:
  explicit WordTally(std::size_t vocabulary_size) : counts_(vocabulary_size) {}

  /// Calls visit(WordId, tokens) for each distinct word, in the order of their first tokens.
  template <typename Visit>
  void for_each_distinct(NarrowSpan tokens, Visit visit) {
    if (distinct_.size() < tokens.size()) distinct_.resize(tokens.size());
    std::size_t found = 0;
    tokens.visit([&](auto words) {
      for (const WordId word : words) {
        distinct_[found] = word;
        found += counts_[word]++ == 0 ? 1 : 0;  // A branch here could not be predicted.
      }
    });
    for (const WordId word : std::span(distinct_).first(found)) visit(word, std::exchange(counts_[word], 0));
  }

 private:
  std::vector<std::uint32_t> counts_;
  std::vector<WordId> distinct_;
};

}  // namespace lyre
