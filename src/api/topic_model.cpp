#include "lyre/topic_model.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "api/access.hpp"
#include "run/output_guard.hpp"

namespace lyre {

TopicModel TopicModel::load(const std::filesystem::path& run) {
  const ModelFile file = open_model(run);
  TopicModel model;
  model.model_ = std::make_shared<const Model>(load_model(file));
  model.bytes_ = std::make_shared<const std::string>(read_whole_file(file.sections().path()));
  return model;
}

TopicModel TopicModel::from_bytes(std::string bytes) {
  TopicModel model;
  model.bytes_ = std::make_shared<const std::string>(std::move(bytes));
  model.model_ = std::make_shared<const Model>(load_model(ModelFile::from_bytes(model.bytes_)));
  return model;
}

void TopicModel::save(const std::filesystem::path& file) const {
  OutputGuard().check(file);
  write_whole_file(file, *bytes_);
}

std::string TopicModel::type() const { return std::string(model_->type->name); }

std::size_t TopicModel::topics() const { return model_->weights.topics(); }

std::vector<std::string> TopicModel::vocabulary() const {
  const StringTable& table = model_->vocabulary;
  std::vector<std::string> words;
  words.reserve(table.size());
  for (std::size_t word = 0; word < table.size(); ++word) words.emplace_back(table[word]);
  return words;
}

std::vector<std::vector<std::string>> TopicModel::top_words(std::size_t count) const {
  std::vector<std::vector<std::string>> topics;
  for (const WordList& list : words_by_topic(model_->weights, count)) {
    std::vector<std::string>& words = topics.emplace_back();
    for (const WeightedWord& top : list) words.emplace_back(model_->vocabulary[top.word]);
  }
  return topics;
}

std::vector<double> TopicModel::word_probabilities(std::size_t topic) const {
  if (topic >= topics()) {
    throw InputError(fmt::format("there is no topic {}: they run from 0 to {}", topic, topics() - 1));
  }
  const TopicWeights& weights = model_->weights;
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
  infer_shares(*model_, LibraryAccess::held(documents), {.threads = threads}, shares);
  return shares;
}

double TopicModel::perplexity(const Documents& documents, int threads) const {
  return perplexity_of(*model_, LibraryAccess::held(documents), {.threads = threads}).first;
}

}  // namespace lyre
