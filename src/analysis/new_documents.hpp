#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>

#include "config/config.hpp"
#include "inference/inference.hpp"
#include "inference/model.hpp"
#include "run/progress.hpp"

namespace lyre {

/// A run's settings, or the defaults for a model file by itself.
Config settings_of_run(const std::filesystem::path& run);

/// Settings whose corpus is `path`, read as the run read its own, except where `overrides` say otherwise.
Config settings_for_file(Config run, const std::filesystem::path& path,
                         std::span<const std::string> overrides, Progress& progress);

/// Asks for the columns of the model's covariates, so that each document is fitted under its own prior. Or
/// else all get the mean prior, as they do if `overrides` has model.covariates=none.
CorpusOptions with_covariates(CorpusOptions file, const Model& model,
                              std::span<const std::string> overrides = {});

struct KnownTokens {
  std::uint64_t documents = 0;
  std::uint64_t empty_documents = 0;  ///< With no known token.
  std::uint64_t tokens = 0;
  std::uint64_t unknown_tokens = 0;        ///< Of words that training never saw.
  std::uint64_t incomplete_documents = 0;  ///< With a covariate that is missing, or of an unknown level.

  /// Drops a shard's unknown words, and counts it.
  void sift(Shard& shard, const Model& model);
  void count(const Shard& shard);
  /// Over the ranks. Collective.
  void add_up(Communicator& world);
};

/// As the settings ask, on this rank. Collective.
InferenceOptions inference_options(Communicator& world, const Config& settings);

/// The options with which proportions are comparable with those of the model's own doc-topics.tsv.
InferenceOptions as_in_training(InferenceOptions options, const Model& model);

/// Is given the documents as they were read, with their metadata, before they are consumed.
using PartVisitor = std::function<void(const Corpus&)>;

/// Streams a file's documents with only the words that the model knows.
KnownTokens stream_known_words(const Model& model, const CorpusOptions& file, int threads, Progress& progress,
                               const std::function<void(const Shard&, const StringTable& ids)>& consume,
                               const PartVisitor& preview = {});

/// The same with each rank given a range of the documents, in order. What not every rank can open, such as a
/// pipe, is left to the first. Collective; `consume` must not communicate, and errors are agreed.
KnownTokens share_known_words(Communicator& world, const Model& model, const CorpusOptions& file, int threads,
                              Progress& progress,
                              const std::function<void(const Shard&, const StringTable& ids)>& consume,
                              const PartVisitor& preview = {});

/// Writes the documents' proportions in the layout of doc-topics.tsv, and after them those of the metadata
/// `columns`, which `settings` must ask for too. Collective, with agreed errors.
KnownTokens infer_file(Communicator& world, const Model& model, const Config& settings,
                       std::span<const std::string> columns, const std::filesystem::path& output,
                       Progress& progress);

}  // namespace lyre
