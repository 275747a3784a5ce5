#pragma once

#include <optional>
#include <span>
#include <vector>

#include "inference/model.hpp"

// Measures of topics that need no corpus. Each takes the topics' top words.

namespace lyre {

/// For each topic, the mean over its top words of p(word | topic) / the sum of p(word | each topic).
std::vector<std::optional<double>> exclusivity(const TopicWeights& weights, std::span<const WordList> topics);

/// The share of all topics' top words that are distinct.
double diversity(std::span<const WordList> topics);

/// The share of top words that two models have in common, when their topics are paired off with the closest
/// pairs first. The models have one vocabulary.
double agreement(std::span<const WordList> first, std::span<const WordList> second);

/// Of the values that there are.
std::optional<double> mean_of(std::span<const std::optional<double>> values);

}  // namespace lyre
