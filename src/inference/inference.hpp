#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "core/shard.hpp"
#include "core/topic_weights.hpp"

namespace lyre {

/// Documents `first` to `end` of a shard.
struct DocumentRange {
  const Shard* shard;
  std::size_t first = 0;
  std::size_t end = shard->documents();
};

/// Removes the tokens of words that training never saw, and returns how many there were.
std::uint64_t drop_unseen_words(Shard& shard, std::span<const std::uint64_t> frequencies);

/// Calls visit(document, the tokens expected in each topic), in order and from this thread.
void infer_topics(const TopicWeights& model, DocumentRange documents, int threads,
                  const std::function<void(std::size_t, std::span<const float>)>& visit);

/// Document completion: each document's tokens are split at random, its proportions are fitted to one half,
/// and the other half is scored. The fields are whole numbers, so they add up the same in any order.
struct Completion {
  static constexpr double kUnitsInNat = 0x1p24;

  std::uint64_t surprise = 0;   ///< Minus the log probability of the scored tokens.
  std::uint64_t tokens = 0;     ///< That were scored.
  std::uint64_t documents = 0;  ///< With two tokens or more; the others are skipped.

  Completion& operator+=(const Completion& other);
  [[nodiscard]] double perplexity() const;
};

/// A document's split is seeded by its place in its corpus.
Completion complete_documents(const TopicWeights& model, DocumentRange documents, int threads);

}  // namespace lyre
