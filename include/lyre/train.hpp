#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "lyre/documents.hpp"
#include "lyre/export.hpp"
#include "lyre/ranks.hpp"
#include "lyre/topic_model.hpp"

namespace lyre {

/// Keys of the config, with their values as on the command line: {{"model.topics", "50"}}. With `output`,
/// training keeps a run's folder there, and resumes the run that it finds.
using TrainSettings = std::map<std::string, std::string>;

/// How an iteration ended. It is the same on every rank.
struct TrainStep {
  std::uint64_t iteration = 0;
  std::uint64_t last_iteration = 0;
  double train_seconds = 0;                ///< So far.
  std::optional<double> loglik_per_token;  ///< On the iterations that train.evaluate_every picks.
  std::optional<double> perplexity;        ///< Likewise, if corpus.held_out is set.
};

/// Training prints nothing, and tells these instead. If one throws, every rank stops at the end of the
/// iteration. This rank then throws that exception, and the others an Error.
struct TrainCallbacks {
  std::function<void(const TrainStep&)> on_step{};
  /// What was read, removed and chosen, a line at a time. These two are called on rank 0 only.
  std::function<void(std::string_view)> on_note{};
  std::function<void(std::string_view)> on_warning{};
};

/// Trains on the documents of all the ranks together, and gives each the whole model. Bad settings or
/// documents are an InputError on every rank. A failure that the other ranks cannot be told of ends the job.
LYRE_EXPORT TopicModel train(Ranks& ranks, const Documents& own_documents, const TrainSettings& settings,
                             const TrainCallbacks& callbacks = {});

/// The same on the corpus that corpus.path names, of which each rank reads its share.
LYRE_EXPORT TopicModel train(Ranks& ranks, const TrainSettings& settings,
                             const TrainCallbacks& callbacks = {});

}  // namespace lyre
