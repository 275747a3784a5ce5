#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/shard.hpp"
#include "core/topic_weights.hpp"
#include "inference/model.hpp"
#include "store/run_folder.hpp"

namespace lyre {

/// Each document's shares of the topics, freed of the prior's pull so that they can be regressed. One
/// document's are noisy and may leave 0..1; it is their means that are right.
struct DocumentShares {
  std::uint32_t topics = 0;
  std::vector<bool> has_words;  ///< For each document. One that has none is left out of a regression.
  /// Each is documents x topics, by rows, and comes from one draw of the tokens' topics.
  std::vector<std::vector<float>> draws;
  std::vector<std::string> warnings;
};

/// `fitted` is documents x topics, by rows: the shares of doc-topics.tsv. The words are the model's.
DocumentShares corrected_shares(const TopicWeights& model, const Shard& documents,
                                std::span<const float> fitted, int threads);

/// The same for a finished run. If its checkpoint was deleted, doc-topics.tsv is taken as it is, with a
/// warning.
DocumentShares shares_of_run(const RunFolder& folder, const Model& model, int threads);

}  // namespace lyre
