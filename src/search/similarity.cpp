#include "search/similarity.hpp"

#include <algorithm>
#include <cmath>

namespace lyre {
namespace {

/// Nearly every count is below this, so its logarithm is looked up.
constexpr std::uint32_t kTabulatedCounts = 256;

double damped(std::uint32_t tokens) { return 1 + std::log(tokens); }

}  // namespace

void DocumentFrequencies::add(NarrowSpan document) {
  tally_.for_each_distinct(document, [&](WordId word, std::uint32_t /*tokens*/) { ++counts_[word]; });
  ++documents_;
}

std::vector<float> DocumentFrequencies::inverses() const {
  std::vector<float> inverses(counts_.size());
  std::ranges::transform(counts_, inverses.begin(), [&](std::uint64_t count) {
    return static_cast<float>(1 +
                              std::log(static_cast<double>(1 + documents_) / static_cast<double>(1 + count)));
  });
  return inverses;
}

Similarity::Similarity(const Model& model, const DocumentFrequencies& frequencies,
                       std::span<const std::vector<WordId>> queries)
    : idf_(frequencies.inverses()),
      damped_counts_(kTabulatedCounts),
      tally_(idf_.size()),
      list_of_word_(idf_.size()),
      postings_(1),
      topic_cosines_(model.weights.topics() * queries.size()),
      results_(queries.size()) {
  for (std::uint32_t tokens = 1; tokens < kTabulatedCounts; ++tokens) damped_counts_[tokens] = damped(tokens);
  const std::vector<double> lengths = topic_lengths(model.weights);
  for (std::size_t query = 0; query < queries.size(); ++query) {
    double squares = 0;
    tally_.for_each_distinct(queries[query], [&](WordId word, std::uint32_t tokens) {
      squares += std::pow(weight_of(word, tokens), 2);
    });
    tally_.for_each_distinct(queries[query], [&](WordId word, std::uint32_t tokens) {
      const double weight = weight_of(word, tokens) / std::sqrt(squares);
      if (list_of_word_[word] == 0) {
        list_of_word_[word] = static_cast<std::uint32_t>(postings_.size());
        postings_.emplace_back();
      }
      postings_[list_of_word_[word]].push_back({.query = query, .weight = weight});
      const auto [topics, weights] = model.weights.row(word);
      for (std::size_t at = 0; at < topics.size(); ++at) {
        topic_cosines_[(topics[at] * queries.size()) + query] +=
            static_cast<float>(weight * idf_[word] * weights[at] / lengths[topics[at]]);
      }
    });
  }
}

double Similarity::weight_of(WordId word, std::uint32_t tokens) const {
  return idf_[word] * (tokens < kTabulatedCounts ? damped_counts_[tokens] : damped(tokens));
}

std::vector<double> Similarity::topic_lengths(const TopicWeights& topics) const {
  std::vector<double> lengths(topics.topics());
  for (WordId word = 0; word < topics.words(); ++word) {
    const WeightRow row = topics.row(word);
    for (std::size_t at = 0; at < row.topics.size(); ++at) {
      const double weight = static_cast<double>(idf_[word]) * row.weights[at];
      lengths[row.topics[at]] += weight * weight;
    }
  }
  for (double& length : lengths) length = std::sqrt(length);
  return lengths;
}

std::span<const Likeness> Similarity::of(NarrowSpan words, std::span<const float> tokens) {
  std::ranges::fill(results_, Likeness{});
  if (words.empty()) return results_;
  double squares = 0;
  tally_.for_each_distinct(words, [&](WordId word, std::uint32_t count) {
    const double weight = weight_of(word, count);
    squares += weight * weight;
    if (list_of_word_[word] == 0) return;
    for (const Posting& posting : postings_[list_of_word_[word]]) {
      results_[posting.query].words += weight * posting.weight;
    }
  });
  for (std::size_t topic = 0; topic < tokens.size(); ++topic) {
    if (tokens[topic] == 0) continue;
    const double root = std::sqrt(tokens[topic]);
    const float* cosine = &topic_cosines_[topic * results_.size()];
    for (Likeness& result : results_) result.topics += root * *cosine++;
  }
  for (Likeness& result : results_) {
    result.words /= std::sqrt(squares);
    result.topics /= std::sqrt(static_cast<double>(words.size()));
  }
  return results_;
}

}  // namespace lyre
