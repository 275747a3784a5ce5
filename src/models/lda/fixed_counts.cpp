#include "models/lda/fixed_counts.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "core/random.hpp"

namespace lyre {
namespace {

CountBins bins_of(const std::map<std::int64_t, std::uint64_t>& cells_by_count) {
  CountBins bins;
  for (const auto& [count, cells] : cells_by_count) {
    if (count > 0) bins.push_back({.count = count, .cells = cells});
  }
  return bins;
}

}  // namespace

FixedCounts::FixedCounts(RowSource source, std::uint32_t topics, std::size_t vocabulary_size)
    : rows_{.source = std::move(source), .totals = TopicTotals(topics)}, has_row_(vocabulary_size) {
  std::map<std::int64_t, std::uint64_t> cells;
  rows_.source([&](WordId word, const WordRow& row) {
    has_row_[word] = !row.topics.empty();
    for (std::size_t at = 0; at < row.topics.size(); ++at) {
      rows_.totals[row.topics[at]] += row.counts[at];
      ++cells[row.counts[at]];
    }
  });
  summary_.word_topics = bins_of(std::exchange(cells, {}));
  for (const std::int64_t total : rows_.totals) ++cells[total];
  summary_.topic_totals = bins_of(cells);
  summary_.document_topics.resize(topics);
  summary_.vocabulary_size = vocabulary_size;
}

std::uint64_t FixedCounts::tokens() const { return std::reduce(rows_.totals.begin(), rows_.totals.end()); }

void FixedCounts::guide(const Shard& shard, std::uint64_t seed, Assignments& assignments) const {
  const Random start = Random(seed, Purpose::kStart).keyed(UINT64_MAX);
  const auto stream_of = [&](std::size_t document) { return start.keyed(shard.first_document + document); };

  // Rows come by word, so the tokens are sorted likewise; next[word] is then where that word's tokens end.
  std::vector<std::uint64_t> next = word_frequencies(shard, has_row_.size());
  std::uint64_t guided = 0;
  for (std::size_t word = 0; word < next.size(); ++word) {
    const std::uint64_t tokens = std::exchange(next[word], guided);
    if (has_row_[word]) guided += tokens;
  }
  std::vector<std::uint64_t> by_word(guided);
  for (std::uint64_t token = 0; token < shard.tokens(); ++token) {
    if (has_row_[shard.words[token]]) by_word[next[shard.words[token]]++] = token;
  }
  std::vector<std::uint64_t> through;
  rows_.source([&](WordId word, const WordRow& row) {
    through.assign(row.counts.begin(), row.counts.end());
    std::partial_sum(through.begin(), through.end(), through.begin());
    for (std::uint64_t at = word == 0 ? 0 : next[word - 1]; at < next[word]; ++at) {
      const std::uint64_t token = by_word[at];
      const std::size_t document = std::ranges::upper_bound(shard.offsets, token) - shard.offsets.begin() - 1;
      const std::uint64_t point = stream_of(document).at(token - shard.offsets[document]) % through.back();
      assignments[token] = row.topics[std::ranges::upper_bound(through, point) - through.begin()];
    }
  });

  // One seed word says much of a sentence, and little of a book.
  constexpr std::uint64_t kTokensForEachDoubt = 50;
  std::vector<Topic> leaders;
  for (std::size_t document = 0; document < shard.documents(); ++document) {
    const NarrowSpan words = shard.document(document);
    const std::span<Topic> topics = std::span(assignments).subspan(shard.offsets[document], words.size());
    leaders.clear();
    for (std::size_t at = 0; at < words.size(); ++at) {
      if (has_row_[words[at]]) leaders.push_back(topics[at]);
    }
    Random random = stream_of(document).keyed(0);
    for (std::size_t at = 0; at < words.size(); ++at) {
      const std::uint64_t leader = random.below(leaders.size() + 1 + (words.size() / kTokensForEachDoubt));
      if (!has_row_[words[at]] && leader < leaders.size()) topics[at] = leaders[leader];
    }
  }
}

Likelihood FixedCounts::given(Likelihood whole, const Priors& priors, std::uint64_t corpus_tokens) const {
  whole.words -= log_likelihood(summary_, priors).words;
  whole.per_token = (whole.words + whole.documents) / static_cast<double>(corpus_tokens);
  return whole;
}

}  // namespace lyre
