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
};

struct EmbeddedResult {
  TopicModel model;
  bool used_gpu = false;
};

/// Collective.
EmbeddedResult train_embedded(const Communicator& ranks, const EmbeddedJob& job);

}  // namespace lyre
