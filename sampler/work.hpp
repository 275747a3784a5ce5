#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/count_rows.hpp"
#include "core/shard.hpp"
#include "core/types.hpp"

namespace lyre {

/// What one call of a kernel samples: the tokens of these words in the documents of one round.
struct Batch {
  std::uint32_t round = 0;
  /// In the order of their rows. Words that the shard lacks are allowed.
  std::vector<WordId> words;
};

/// A shard cut into batches by a schedule. Each token is in exactly one batch, and a word in at most one
/// batch of a round. A sweep samples each batch at most once: on a CPU in any order, on a GPU all in this
/// one.
struct Work {
  const Shard* shard = nullptr;  ///< Outlives the kernel.
  std::uint32_t topics = 0;
  std::size_t vocabulary_size = 0;  ///< V, unused words included.
  std::uint32_t rounds = 1;
  std::vector<Batch> batches;

  /// The round of a document, counted within the shard.
  [[nodiscard]] std::uint32_t round_of(std::size_t document) const { return document % rounds; }
};

/// The shard's own counts: for each list of words, a row for each word. No word may be listed twice.
std::vector<CountRows> count_word_topics(const Shard& shard, std::span<const Topic> assignments,
                                         std::uint32_t topics, std::size_t vocabulary_size,
                                         std::span<const std::span<const WordId>> word_lists,
                                         int threads = 1);

/// Adds each token to its topic's total.
void add_topic_totals(std::span<const Topic> assignments, TopicTotals& totals, int threads);

}  // namespace lyre
