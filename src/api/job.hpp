#pragma once

#include "api/apply.hpp"
#include "comm/communicator.hpp"
#include "lyre/train.hpp"

namespace lyre {

class Progress;

/// Training that another program asks for: see lyre/train.hpp.
struct EmbeddedJob {
  SharedDocuments documents;  ///< This rank's own, or null to read corpus.path.
  TrainSettings settings;
  TrainCallbacks callbacks;
  bool overwrite = false;
  Progress* progress = nullptr;  ///< If set, it shows the iterations, and may throw as a callback may.
  /// Of the table that `documents` came from.
  std::vector<std::string> text_columns{};
  std::string id_column{};
};

struct EmbeddedResult {
  TopicModel model;
  bool used_gpu = false;
};

/// Collective.
EmbeddedResult train_embedded(const Communicator& ranks, const EmbeddedJob& job);
/// The same for each number of topics and each seed. Returns the text of sweep.tsv on every rank.
std::string sweep_embedded(const Communicator& ranks, const EmbeddedJob& job,
                           const std::vector<std::uint64_t>& topics, const std::vector<std::uint64_t>& seeds);

}  // namespace lyre
