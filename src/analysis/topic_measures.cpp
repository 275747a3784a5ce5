#include "analysis/topic_measures.hpp"

#include <algorithm>
#include <tuple>
#include <unordered_map>

#include "core/topic_tally.hpp"

namespace lyre {
namespace {

std::unordered_map<WordId, std::vector<Topic>> topics_by_word(std::span<const WordList> topics) {
  std::unordered_map<WordId, std::vector<Topic>> index;
  for (std::size_t topic = 0; topic < topics.size(); ++topic) {
    for (const WeightedWord& top : topics[topic]) index[top.word].push_back(static_cast<Topic>(topic));
  }
  return index;
}

double listed_words(std::span<const WordList> topics) {
  double words = 0;
  for (const WordList& topic : topics) words += static_cast<double>(topic.size());
  return words;
}

}  // namespace

std::vector<std::optional<double>> exclusivity(const TopicWeights& weights,
                                               std::span<const WordList> topics) {
  const double beta = weights.priors().beta;
  double smoothing = 0;
  for (std::size_t topic = 0; topic < weights.topics(); ++topic) smoothing += beta / weights.mass(topic);
  std::vector<std::optional<double>> scores(topics.size());
  for (std::size_t topic = 0; topic < topics.size(); ++topic) {
    double sum = 0;
    for (const WeightedWord& top : topics[topic]) {
      const WeightRow row = weights.row(top.word);
      double in_all = smoothing;
      for (std::size_t at = 0; at < row.topics.size(); ++at)
        in_all += row.weights[at] / weights.mass(row.topics[at]);
      sum += (top.weight + beta) / weights.mass(topic) / in_all;
    }
    if (!topics[topic].empty()) scores[topic] = sum / static_cast<double>(topics[topic].size());
  }
  return scores;
}

double diversity(std::span<const WordList> topics) {
  return static_cast<double>(topics_by_word(topics).size()) / listed_words(topics);
}

double agreement(std::span<const WordList> first, std::span<const WordList> second) {
  auto index = topics_by_word(second);
  std::vector<std::tuple<Count, Topic, Topic>> pairs;
  TopicTally common(static_cast<std::uint32_t>(second.size()));
  for (std::size_t topic = 0; topic < first.size(); ++topic) {
    for (const WeightedWord& top : first[topic]) {
      for (const Topic other : index[top.word]) common.add(other);
    }
    common.drain([&](Topic other, Count words) { pairs.emplace_back(words, topic, other); });
  }
  std::ranges::sort(pairs, std::greater());
  std::vector<bool> first_paired(first.size());
  std::vector<bool> second_paired(second.size());
  double shared = 0;
  for (const auto& [words, topic, other] : pairs) {
    if (first_paired[topic] || second_paired[other]) continue;
    first_paired[topic] = second_paired[other] = true;
    shared += words;
  }
  return 2 * shared / (listed_words(first) + listed_words(second));
}

std::optional<double> mean_of(std::span<const std::optional<double>> values) {
  double sum = 0;
  double present = 0;
  for (const std::optional<double>& value : values) {
    sum += value.value_or(0);
    present += value ? 1 : 0;
  }
  return present == 0 ? std::nullopt : std::optional(sum / present);
}

}  // namespace lyre
