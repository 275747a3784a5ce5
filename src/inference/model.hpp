#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "core/string_table.hpp"
#include "core/topic_weights.hpp"
#include "covariates/design.hpp"
#include "models/registry.hpp"
#include "store/model_file.hpp"

namespace lyre {

/// A trained model in memory. Inference, evaluation and the report need nothing else of it, and treat every
/// type alike.
struct Model {
  TopicWeights weights;
  StringTable vocabulary;
  std::vector<std::uint64_t> frequencies;  ///< Each word's tokens in training. With none, a word is unknown.
  std::string preparation;                 ///< For preparation_from_json.
  std::uint64_t iteration = 0;
  const ModelType* type = nullptr;
  Design design{};  ///< Of its covariates.

  /// Each topic's share of all the weight.
  [[nodiscard]] std::vector<double> topic_shares() const;
};

/// `run` is a run's folder, or a model file that was copied out of one.
ModelFile open_model(const std::filesystem::path& run);

Model load_model(const ModelFile& file);

struct WeightedWord {
  WordId word;
  float weight;
};
using WordList = std::vector<WeightedWord>;

/// For each topic, up to `most` of the words that have weight in it: heaviest first, and then by id.
std::vector<WordList> words_by_topic(const TopicWeights& weights, std::size_t most = SIZE_MAX,
                                     int threads = 1);

}  // namespace lyre
