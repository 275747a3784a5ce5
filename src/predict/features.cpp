#include "predict/features.hpp"

#include <algorithm>
#include <cmath>

namespace lyre::predict {
namespace {

/// Inference gives every topic a little. Ignoring that keeps the features of many topics sparse.
constexpr float kFewestTopicTokens = 0.01F;

/// Calls visit(word, count), by rising word.
template <typename Visit>
void for_each_distinct(NarrowSpan tokens, Visit visit) {
  std::vector<WordId> sorted(tokens.begin(), tokens.end());
  std::ranges::sort(sorted);
  for (std::size_t first = 0, end = 0; first < sorted.size(); first = end) {
    while (end < sorted.size() && sorted[end] == sorted[first]) ++end;
    visit(sorted[first], end - first);
  }
}

}  // namespace

SparseMatrix FeatureSet::of(Inference& inference, const Shard& shard) const {
  SparseMatrix matrix{.width = width()};
  const auto add_row = [&](std::size_t document, std::span<const float> tokens) {
    const auto length = static_cast<double>(shard.length(document));
    for (std::size_t topic = 0; topic < tokens.size(); ++topic) {
      if (tokens[topic] > kFewestTopicTokens) matrix.push(topic, std::sqrt(tokens[topic] / length));
    }
    if (!rarities.empty()) {
      const std::size_t first = matrix.values.size();
      double squares = 0;
      for_each_distinct(shard.document(document), [&](WordId word, std::size_t count) {
        const double value = (1 + std::log(count)) * rarities[word];
        matrix.push(topics + word, value);
        squares += value * value;
      });
      for (float& value : std::span(matrix.values).subspan(first))
        value /= static_cast<float>(std::sqrt(squares));
    }
    matrix.push(width() - 1, 1);
    matrix.end_row();
  };
  if (topics > 0) {
    inference.visit_documents({&shard}, add_row);
  } else {
    for (std::size_t document = 0; document < shard.documents(); ++document) add_row(document, {});
  }
  return matrix;
}

std::vector<std::uint64_t> document_frequencies(const Shard& shard, std::size_t words) {
  std::vector<std::uint64_t> frequencies(words);
  for (std::size_t document = 0; document < shard.documents(); ++document) {
    for_each_distinct(shard.document(document),
                      [&](WordId word, std::size_t /*count*/) { ++frequencies[word]; });
  }
  return frequencies;
}

std::vector<float> word_rarities(std::span<const std::uint64_t> frequencies, std::uint64_t documents) {
  std::vector<float> rarities;
  for (const std::uint64_t frequency : frequencies) {
    rarities.push_back(static_cast<float>(1 + std::log1p(documents) - std::log1p(frequency)));
  }
  return rarities;
}

void visit_proportions(Inference& inference, const Shard& shard,
                       const std::function<void(std::size_t, std::span<const float>)>& visit) {
  const Priors& priors = inference.model().priors();
  const double alpha_sum = priors.alpha_sum();
  std::vector<float> proportions(priors.topics());
  inference.visit_documents({&shard}, [&](std::size_t document, std::span<const float> tokens) {
    const double total = static_cast<double>(shard.length(document)) + alpha_sum;
    for (std::size_t topic = 0; topic < tokens.size(); ++topic) {
      const double share = total > 0 ? (tokens[topic] + priors.alpha[topic]) / total : 1.0 / priors.topics();
      proportions[topic] = static_cast<float>(share);
    }
    visit(document, proportions);
  });
}

}  // namespace lyre::predict
