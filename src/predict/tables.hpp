#pragma once

#include <filesystem>
#include <string>

#include "analysis/new_documents.hpp"
#include "predict/predictor.hpp"

namespace lyre::predict {

/// What `lyre predict fit` prints: the score beside the baseline, and the topics and words that weigh most.
std::string fit_summary(const Model& model, const Predictor& predictor);

/// Streams a file's documents, and writes a row for each: id, prediction, and confidence or error bar.
KnownTokens write_predictions(const Model& model, const Predictor& predictor, const CorpusOptions& file,
                              const std::filesystem::path& output, const InferenceOptions& options,
                              Progress& progress);

}  // namespace lyre::predict
