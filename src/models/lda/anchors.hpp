#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "comm/communicator.hpp"
#include "core/shard.hpp"

namespace lyre {

/// A word for each topic to grow from. Documents that dwell on the same anchor start in the same topic, which
/// saves the iterations that a random start spends on finding that they belong together.
class Anchors {
 public:
  /// Chooses words that documents repeat far more than their frequency explains. Collective, and the same on
  /// any number of ranks and threads. The shard and the corpus's frequencies must outlive this.
  Anchors(Communicator& world, const Shard& shard, std::span<const std::uint64_t> frequencies,
          std::uint32_t topics, std::uint64_t seed, int threads = 1);

  /// Best first. Topic k has word k modulo their number, which is under K only if the corpus has too few.
  [[nodiscard]] const std::vector<WordId>& words() const { return words_; }

  /// Shares out each document's tokens among its anchors' topics. A document with none is scattered.
  [[nodiscard]] Assignments starting_assignments() const;

 private:
  /// How far a word's count in a document exceeds chance: its term of the log-likelihood ratio.
  [[nodiscard]] float surprise(WordId word, std::uint32_t count, std::size_t length) const;
  [[nodiscard]] std::vector<std::uint64_t> votes_of_shard() const;

  const Shard* shard_;
  std::span<const std::uint64_t> frequencies_;
  float corpus_tokens_;
  std::uint32_t topics_;
  std::uint64_t seed_;
  int threads_;
  std::vector<WordId> words_;
};

}  // namespace lyre
