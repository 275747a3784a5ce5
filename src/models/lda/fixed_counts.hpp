#pragma once

#include <cstdint>

#include "core/row_source.hpp"
#include "core/shard.hpp"
#include "models/lda/count_summary.hpp"
#include "models/lda/likelihood.hpp"
#include "schedule/schedule.hpp"

namespace lyre {

/// Tokens that are in the word-topic table and in no document, so that they never move: those of seed words,
/// or of a model that is continued. To a sampler they look like another rank's. They make the prior on each
/// topic's words asymmetric, beta + the fixed count.
class FixedCounts {
 public:
  FixedCounts(RowSource source, std::uint32_t topics, std::size_t vocabulary_size);

  [[nodiscard]] const FixedRows& rows() const { return rows_; }
  [[nodiscard]] std::uint64_t tokens() const;

  /// Starts each token of a word that has fixed counts in a topic drawn from those. The other tokens of its
  /// document tend to follow it.
  void guide(const Shard& shard, std::uint64_t seed, Assignments& assignments) const;

  /// Turns the likelihood of the whole table into that of the corpus, given the fixed tokens.
  [[nodiscard]] Likelihood given(Likelihood whole, const Priors& priors, std::uint64_t corpus_tokens) const;

 private:
  FixedRows rows_;
  std::vector<bool> has_row_;
  CountSummary summary_;
};

}  // namespace lyre
