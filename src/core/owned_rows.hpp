#pragma once

#include <vector>

#include "core/count_rows.hpp"
#include "core/expected_rows.hpp"

namespace lyre {

/// Rows of the word-topic table that one rank owns.
template <typename Rows>
struct OwnedRows {
  std::vector<WordId> words;
  Rows rows;
};

/// One rank's part of a fitted table, in rows of one kind: whole counts, or expected ones.
struct OwnedTable {
  std::vector<OwnedRows<CountRows>> counts;
  std::vector<OwnedRows<ExpectedRows>> expected;
  std::vector<double> totals;
  std::uint64_t samples = 0;  ///< The counts and the totals are sums of this many.
};

/// The most topics in which a word with this many tokens can have weight.
constexpr std::uint64_t most_entries(bool whole_counts, std::uint64_t tokens, std::uint64_t topics) {
  return tokens >= topics || (!whole_counts && tokens > 0) ? topics : tokens;
}

}  // namespace lyre
