#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "inference/model.hpp"

namespace lyre {

inline constexpr auto kWordRankings = std::to_array<std::string_view>({"frequency", "relevance", "frex"});

/// For each topic, the best `most` of the words that have weight in it, by one of kWordRankings.
/// docs/reading.md defines them. FREX takes time for every word in every topic.
std::vector<WordList> ranked_words(const Model& model, std::string_view ranking, std::size_t most,
                                   int threads);

/// Sievert and Shirley (2014), less a constant of the topic's. From the logs of a word's weight in the topic
/// and in all.
constexpr double relevance(double lambda, double log_weight, double log_total) {
  return log_weight - ((1 - lambda) * log_total);
}

/// Each word's weight in all the topics.
std::vector<double> word_totals(const TopicWeights& weights);

}  // namespace lyre
