#include "sampler/batch_matrix.hpp"

#include <utility>

#include "core/word_tally.hpp"

namespace lyre {
namespace {

struct WordPlace {
  std::uint32_t batch = 0;
  std::uint32_t row = 0;
  std::uint64_t next_cell = 0;  ///< In its own line.
};

/// Calls visit(document, word, tokens) for each non-zero, by rising document.
template <typename Visit>
void for_each_nonzero(const Work& work, Visit visit) {
  WordTally tally(work.vocabulary_size);
  for (std::uint32_t document = 0; document < work.shard->documents(); ++document) {
    tally.for_each_distinct(work.shard->document(document),
                            [&](WordId word, std::uint32_t tokens) { visit(document, word, tokens); });
  }
}

}  // namespace

std::vector<BatchMatrix> batch_matrices(const Work& work) {
  std::vector<WordPlace> places(work.vocabulary_size);
  for_each_nonzero(work, [&](std::uint32_t, WordId word, std::uint32_t) { ++places[word].next_cell; });

  std::vector<BatchMatrix> matrices(work.batches.size());
  for (std::uint32_t batch = 0; batch < matrices.size(); ++batch) {
    MatrixLines& lines = matrices[batch].by_word;
    const std::vector<WordId>& words = work.batches[batch].words;
    for (std::uint32_t row = 0; row < words.size(); ++row) {
      const std::uint64_t cells =
          std::exchange(places[words[row]], {batch, row, lines.offsets.back()}).next_cell;
      if (cells == 0) continue;
      lines.rows.push_back(row);
      lines.offsets.push_back(lines.offsets.back() + cells);
    }
    lines.cells.resize(lines.offsets.back());
    matrices[batch].by_document.cells.reserve(lines.offsets.back());
  }

  for_each_nonzero(work, [&](std::uint32_t document, WordId word, std::uint32_t count) {
    WordPlace& place = places[word];
    const auto tokens = static_cast<float>(count);
    auto& [by_document, by_word] = matrices[place.batch];
    by_word.cells[place.next_cell++] = {.other = document, .tokens = tokens};
    if (by_document.rows.empty() || by_document.rows.back() != document) {
      by_document.rows.push_back(document);
      by_document.offsets.push_back(by_document.offsets.back());
    }
    by_document.cells.push_back({.other = place.row, .tokens = tokens});
    ++by_document.offsets.back();
  });
  return matrices;
}

}  // namespace lyre
