#include "core/row_source.hpp"

#include <algorithm>

namespace lyre {

std::vector<CountRows> pick_rows(const RowSource& source, std::uint32_t topics,
                                 std::span<const std::vector<WordId>> word_lists) {
  std::vector<WordId> wanted;
  for (const std::vector<WordId>& words : word_lists) wanted.insert(wanted.end(), words.begin(), words.end());
  std::ranges::sort(wanted);

  CountRows by_word(topics);
  source([&](WordId word, const WordRow& row) {
    while (by_word.rows() < wanted.size() && wanted[by_word.rows()] < word) by_word.end_row();
    if (by_word.rows() == wanted.size() || wanted[by_word.rows()] != word) return;
    for (std::size_t at = 0; at < row.topics.size(); ++at) by_word.push(row.topics[at], row.counts[at]);
    by_word.end_row();
  });
  while (by_word.rows() < wanted.size()) by_word.end_row();

  std::vector<CountRows> tables;
  for (const std::vector<WordId>& words : word_lists) {
    CountRows& rows = tables.emplace_back(topics);
    for (const WordId word : words) {
      const auto row = static_cast<std::size_t>(std::ranges::lower_bound(wanted, word) - wanted.begin());
      rows.append(by_word, row, row + 1);
    }
  }
  return tables;
}

}  // namespace lyre
