#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/random.hpp"
#include "core/types.hpp"
#include "generate/generate.hpp"

namespace lyre {

/// Draws an index in proportion to its weight, in constant time (Walker's alias method).
class AliasTable {
 public:
  explicit AliasTable(std::span<const double> weights);

  [[nodiscard]] std::uint32_t draw(std::uint64_t bits) const {
    const auto index = static_cast<std::uint32_t>(((bits >> 32U) * cells_.size()) >> 32U);
    return unit_float(bits) < cells_[index].keep ? index : cells_[index].other;
  }

 private:
  struct Cell {
    float keep = 1;
    std::uint32_t other = 0;
  };
  std::vector<Cell> cells_;
};

/// An LDA model whose words follow Zipf's law over the whole corpus. Word w has rank w + 1 and belongs to
/// topic w % K, and each topic is as common as its words together.
///
/// Past a topic's first few dozen words, neighbours in rank share one probability, within a few percent of
/// the law's. That keeps the tables in cache for any vocabulary.
class PlantedModel {
 public:
  explicit PlantedModel(const GenerateOptions& options);

  [[nodiscard]] const std::vector<double>& topic_shares() const { return shares_; }

  /// Fills in a topic and a word for each token of a document.
  void draw_document(Random random, std::span<Topic> topics, std::span<WordId> words) const;

 private:
  [[nodiscard]] std::uint64_t words_of(std::uint64_t topic) const;
  std::vector<double> fill_word_tables();

  GenerateOptions options_;
  std::vector<std::uint64_t> group_starts_;  ///< Places among a topic's own words.
  std::vector<AliasTable> groups_;           ///< For each topic.
  std::vector<double> shares_;
  AliasTable topics_;
};

}  // namespace lyre
