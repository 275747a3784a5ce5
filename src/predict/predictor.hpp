#pragma once

#include <filesystem>
#include <string>

#include "corpus/options.hpp"
#include "inference/model.hpp"
#include "predict/classifier.hpp"
#include "predict/features.hpp"
#include "predict/rvm.hpp"
#include "predict/target.hpp"

namespace lyre::predict {

/// All that predicts a target from a document, given the model.
struct Predictor {
  std::string target;
  TargetKind kind = TargetKind::kLabel;
  CorpusOptions table;  ///< How the fitted table was read, for options_for_other_file.

  // For a label.
  StringTable labels;
  FeatureSet features;
  Classifier classifier;
  // For a number.
  Regression regression;

  // A record of the fit. The scores are accuracies for a label, and root mean square errors for a number.
  std::uint64_t rows = 0;
  std::uint64_t folds = 0;
  double score = 0;
  double baseline_score = 0;
  Loss loss = Loss::kHinge;
  double lambda = 0;
  double objective = 0;
};

/// The file holds a copy of the model, so that it outlasts the run. Its layout is in docs/file-formats.md.
class PredictorWriter {
 public:
  /// A path that cannot be written fails here, before the work of fitting.
  PredictorWriter(const std::filesystem::path& path, const ModelFile& model);
  void commit(const Predictor& predictor);

 private:
  SectionWriter file_;
};

struct SavedPredictor {
  Model model;
  Predictor predictor;  ///< Without the record of its fit.
};

SavedPredictor load_predictor(const std::filesystem::path& path);

}  // namespace lyre::predict
