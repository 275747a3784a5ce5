#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/count_rows.hpp"
#include "core/types.hpp"

namespace lyre {

/// One word's non-zero counts, by rising topic.
struct WordRow {
  std::span<const Topic> topics;
  std::span<const Count> counts;
};

using WordRowVisitor = std::function<void(WordId, const WordRow&)>;

/// Reads through a table that nobody need hold, by rising word, as often as it is called. It may skip words.
using RowSource = std::function<void(const WordRowVisitor&)>;

/// For each list of words, a row for each word. No word may be listed twice.
std::vector<CountRows> pick_rows(const RowSource& source, std::uint32_t topics,
                                 std::span<const std::vector<WordId>> word_lists);

}  // namespace lyre
