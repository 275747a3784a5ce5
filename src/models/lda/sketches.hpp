#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/large_vector.hpp"
#include "core/shard.hpp"
#include "core/word_tally.hpp"

namespace lyre {

/// A word that marks a document out. `row` is its rank by frequency.
struct SketchWord {
  std::uint16_t row;
  std::uint16_t weight;
};

/// A document's most telling words, as a vector of length kSketchNorm. The weights are integers so that
/// the order of adding them does not matter.
using Sketch = std::span<const SketchWord>;
inline constexpr std::uint16_t kSketchNorm = 511;
inline constexpr std::size_t kMostSketchWords = 128;

struct Sketches {
  [[nodiscard]] std::size_t size() const { return offsets.size() - 1; }
  [[nodiscard]] Sketch operator[](std::size_t index) const {
    return std::span(words).subspan(offsets[index], offsets[index + 1] - offsets[index]);
  }
  void add(Sketch sketch) {
    words.insert(words.end(), sketch.begin(), sketch.end());
    offsets.push_back(words.size());
  }

  std::vector<std::size_t> offsets{0};
  LargeVector<SketchWord> words;
};

/// The commonest words of a corpus, which are all that sketches use.
class SketchVocabulary {
 public:
  explicit SketchVocabulary(std::span<const std::uint64_t> frequencies);

  [[nodiscard]] std::size_t rows() const { return rarities_.size(); }
  /// rows() for a word that is left out.
  [[nodiscard]] std::uint16_t row_of(WordId word) const { return row_of_[word]; }
  /// Minus the logarithm of the word's share of the corpus.
  [[nodiscard]] float rarity(std::size_t row) const { return rarities_[row]; }

 private:
  std::vector<std::uint16_t> row_of_;
  std::vector<float> rarities_;
};

/// Makes one thread's sketches, on cache lines of its own.
class alignas(64) Sketcher {
 public:
  explicit Sketcher(const SketchVocabulary& vocabulary)
      : vocabulary_(&vocabulary), tally_(vocabulary.rows() + 1) {}

  /// A word that occurs n times where its frequency predicts e weighs sqrt(n) log(n / e). The result lasts
  /// until the next call.
  Sketch operator()(NarrowSpan document);

 private:
  const SketchVocabulary* vocabulary_;
  WordTally tally_;
  std::vector<std::uint16_t> rows_;
  std::vector<std::uint32_t> ranked_;
  std::vector<SketchWord> sketch_;
};

/// On a thread for each sketcher.
Sketches sketch_all(const Shard& shard, std::span<const std::size_t> documents,
                    std::span<Sketcher> sketchers);

}  // namespace lyre
