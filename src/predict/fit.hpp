#pragma once

#include <cstdint>

#include "config/config.hpp"
#include "predict/predictor.hpp"

namespace lyre::predict {

/// A regression holds a few square matrices with a row for each topic.
inline constexpr std::size_t kMostTopicsForNumber = 10'000;
inline constexpr std::size_t kMostFolds = 100;

struct FitOptions {
  TargetOptions target;
  std::size_t folds = 5;  ///< From 2 to kMostFolds.
  std::string group{};    ///< A column whose equal rows stay in one fold.
  // These are for a label.
  bool from_topics = true;
  bool from_words = false;
  ClassifierOptions classifier{};
};

/// Fits to the table that `settings.corpus` describes. Collective, and bad input is agreed. The first rank
/// has the whole result.
Predictor fit_predictor(Communicator& world, const Model& model, const Config& settings,
                        const FitOptions& options, Progress& progress);

}  // namespace lyre::predict
