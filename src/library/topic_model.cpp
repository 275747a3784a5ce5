#include "lyre/topic_model.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "access.hpp"

namespace lyre {

TopicModel TopicModel::load(const std::filesystem::path& run) {
  return LibraryAccess::wrap(StoredModel::of_run(run));
}

void TopicModel::save(const std::filesystem::path& file) const { stored_->save(file); }

std::string TopicModel::type() const { return std::string(type_name(stored_->model().type)); }

std::size_t TopicModel::topics() const { return stored_->model().weights.topics(); }

std::vector<std::string> TopicModel::vocabulary() const { return stored_->vocabulary(); }

std::vector<std::vector<std::string>> TopicModel::top_words(std::size_t count) const {
  return stored_->top_words(count);
}

std::vector<double> TopicModel::word_probabilities(std::size_t topic) const {
  if (topic >= topics()) {
    throw InputError(fmt::format("there is no topic {}: they run from 0 to {}", topic, topics() - 1));
  }
  const TopicWeights& weights = stored_->model().weights;
  std::vector<double> probabilities(weights.words());
  for (WordId word = 0; word < weights.words(); ++word) {
    const WeightRow row = weights.row(word);
    const auto found = std::ranges::lower_bound(row.topics, topic);
    const double weight =
        found != row.topics.end() && *found == topic ? row.weights[found - row.topics.begin()] : 0;
    probabilities[word] = (weight + weights.priors().beta) / weights.mass(topic);
  }
  return probabilities;
}

std::vector<double> TopicModel::infer(const Documents& documents, int threads) const {
  std::vector<double> shares(documents.size() * topics());
  stored_->infer(LibraryAccess::held(documents), {.threads = threads}, shares);
  return shares;
}

double TopicModel::perplexity(const Documents& documents, int threads) const {
  return stored_->perplexity(LibraryAccess::held(documents), {.threads = threads});
}

}  // namespace lyre
