#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "comm/communicator.hpp"
#include "predict/linear_solver.hpp"
#include "run/progress.hpp"

namespace lyre::predict {

struct LabelGuess {
  std::size_t label = 0;
  double confidence = 0;
};

/// A linear rule that gives the label with the highest score. Of two labels, the first always scores 0.
struct Classifier {
  std::size_t labels = 0;
  std::vector<float> weights;  ///< vectors_for(labels) vectors, one after another.
  /// The labels' probabilities are the softmax of their scores times this.
  double sharpness = 1;

  [[nodiscard]] LabelGuess guess(const SparseMatrix& features, std::size_t row) const;
};

/// One rank's rows. Each fold has a row on some rank.
struct LabelledRows {
  std::size_t label_count = 0;
  std::span<const std::int32_t> labels;
  std::size_t fold_count = 0;
  std::span<const std::uint8_t> folds;
};

struct ClassifierOptions {
  Loss loss = Loss::kLogistic;
  std::optional<double> lambda{};  ///< Empty: by cross-validation.
  double tolerance = 1e-3;

  bool operator==(const ClassifierOptions&) const = default;
};

struct ClassifierFit {
  Classifier classifier;
  double lambda = 0;
  double objective = 0;
  double accuracy = 0;  ///< Cross-validated.
};

/// Cross-validates, which also sets the sharpness, and then fits to all the rows. Collective.
ClassifierFit fit_classifier(Communicator& world, Products& products, const LabelledRows& rows,
                             const ClassifierOptions& options, int threads, Progress& progress);

}  // namespace lyre::predict
