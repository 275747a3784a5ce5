#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/shard.hpp"
#include "inference/inference.hpp"
#include "predict/sparse_matrix.hpp"

namespace lyre::predict {

/// What a classifier sees of a document: the topics' columns, then the words', then a constant 1. Each of the
/// first two parts has about unit length. A predictor's weights depend on these definitions for ever.
struct FeatureSet {
  /// A topic's feature is the square root of its share of the document's tokens. With none, this is 0.
  std::size_t topics = 0;
  /// A word's is (1 + log of its count) times this, before scaling. Empty if words are not used.
  std::vector<float> rarities{};

  [[nodiscard]] std::size_t width() const { return topics + rarities.size() + 1; }
  [[nodiscard]] SparseMatrix of(Inference& inference, const Shard& shard) const;
};

/// For each word, the documents that have it.
std::vector<std::uint64_t> document_frequencies(const Shard& shard, std::size_t words);
/// The inverse document frequency: 1 + log((1 + documents) / (1 + the word's documents)).
std::vector<float> word_rarities(std::span<const std::uint64_t> frequencies, std::uint64_t documents);

/// What a regression sees: calls visit(document, its proportions as `lyre infer` gives them), in order.
void visit_proportions(Inference& inference, const Shard& shard,
                       const std::function<void(std::size_t, std::span<const float>)>& visit);

}  // namespace lyre::predict
