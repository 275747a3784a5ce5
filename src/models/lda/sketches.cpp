#include "models/lda/sketches.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "core/parallel.hpp"

namespace lyre {

SketchVocabulary::SketchVocabulary(std::span<const std::uint64_t> frequencies) {
  std::vector<WordId> words(frequencies.size());
  std::iota(words.begin(), words.end(), 0);
  const auto end = words.begin() + std::min<std::ptrdiff_t>(std::ssize(words), UINT16_MAX);
  const auto rank = [&](WordId word) { return std::pair(~frequencies[word], word); };
  std::ranges::nth_element(words, end, {}, rank);
  words.erase(end, words.end());
  std::ranges::sort(words, {}, rank);

  const auto tokens = static_cast<double>(std::reduce(frequencies.begin(), frequencies.end()));
  row_of_.assign(frequencies.size(), static_cast<std::uint16_t>(words.size()));
  for (const WordId word : words) {
    row_of_[word] = static_cast<std::uint16_t>(rarities_.size());
    rarities_.push_back(static_cast<float>(std::log(tokens / static_cast<double>(frequencies[word]))));
  }
}

Sketch Sketcher::operator()(NarrowSpan document) {
  static const auto kLogs = [] {
    std::array<float, 256> logs{};
    for (std::size_t count = 1; count < logs.size(); ++count)
      logs[count] = std::log(static_cast<float>(count));
    return logs;
  }();

  rows_.resize(document.size());
  std::ranges::transform(document, rows_.begin(), [&](WordId word) { return vocabulary_->row_of(word); });
  // A weight above its row, so that plain integers are ranked. No weight is near 2^16 steps of this size.
  const float log_length = std::log(static_cast<float>(document.size()));
  const float steps = 1024 / std::sqrt(static_cast<float>(document.size()));
  ranked_.clear();
  tally_.for_each_distinct(rows_, [&](WordId row, std::uint32_t count) {
    if (row == vocabulary_->rows()) return;
    const float log_count = count < kLogs.size() ? kLogs[count] : std::log(static_cast<float>(count));
    const float weight =
        steps * std::sqrt(static_cast<float>(count)) * (log_count - log_length + vocabulary_->rarity(row));
    if (weight >= 1) ranked_.push_back((static_cast<std::uint32_t>(weight) << 16U) | row);
  });
  if (ranked_.size() > kMostSketchWords) {
    std::ranges::nth_element(ranked_, ranked_.begin() + kMostSketchWords, std::greater());
    ranked_.resize(kMostSketchWords);
  }

  std::uint64_t squares = 0;
  for (const std::uint64_t word : ranked_) squares += (word >> 16U) * (word >> 16U);
  const float scale = kSketchNorm / std::sqrt(static_cast<float>(squares));
  sketch_.resize(ranked_.size());
  std::ranges::transform(ranked_, sketch_.begin(), [&](std::uint32_t word) {
    return SketchWord{.row = static_cast<std::uint16_t>(word),
                      .weight = static_cast<std::uint16_t>(static_cast<float>(word >> 16U) * scale)};
  });
  return sketch_;
}

Sketches sketch_all(const Shard& shard, std::span<const std::size_t> documents,
                    std::span<Sketcher> sketchers) {
  constexpr std::size_t kInPiece = 256;
  Sketches all;
  std::size_t most = 0;
  for (const std::size_t document : documents) most += std::min(shard.length(document), kMostSketchWords);
  all.words.reserve(most);
  std::vector<Sketches> pieces(sketchers.size());
  parallel_in_order(
      static_cast<int>(sketchers.size()), (documents.size() + kInPiece - 1) / kInPiece,
      [&](std::size_t number, int thread) {
        Sketches piece;
        const auto rest = documents.subspan(number * kInPiece);
        for (const std::size_t document : rest.first(std::min(kInPiece, rest.size())))
          piece.add(sketchers[thread](shard.document(document)));
        pieces[thread] = std::move(piece);
      },
      [&](std::size_t /*number*/, int thread) {
        for (std::size_t index = 0; index < pieces[thread].size(); ++index) all.add(pieces[thread][index]);
      });
  return all;
}

}  // namespace lyre
