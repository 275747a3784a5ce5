#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "models/method.hpp"
#include "plan/forecast.hpp"
#include "store/checkpoint_folder.hpp"
#include "store/section_file.hpp"

namespace lyre {

/// Gives the state of any range of a checkpoint's documents. Throws DamagedFile.
using StateReader = std::function<std::shared_ptr<const DocumentState>(const Shard&)>;

/// When a stopping rule may judge a run, in iterations.
struct Judging {
  std::uint64_t unjudged_iterations;
  std::uint64_t patience;
};

/// All that differs from one model to another. Each has a folder that fills one in, and a line in
/// registry.cpp.
struct ModelType {
  std::string_view name;   ///< As the config and the stored files spell it.
  std::string_view title;  ///< As prose does.
  /// Each token has one topic, so that the table holds whole counts. Or else it holds expected ones.
  bool assigns_tokens;
  /// The table does not follow from the documents' state.
  bool checkpoints_table;
  Updates updates;
  FileKind part_kind;
  Judging judging;

  /// Throws an InputError for settings that the model has no use for.
  void (*check)(const ModelOptions& model, const TrainOptions& options, bool has_fixed_counts);
  /// Collective; failures are agreed.
  StartedMethod (*start)(const Problem& problem, std::optional<ChainState> resumed);
  /// Its own documents and topics are read with these; new documents with the model's.
  Priors (*fitted_priors)(Priors priors);
  /// The folder and the manifest outlive the result.
  StateReader (*open_state)(const CheckpointFolder& folder, const Manifest& manifest);
  Forecast (*forecast)(const CorpusProfile& corpus, const ModelOptions& model, const TrainOptions& options,
                       const JobShape& job);
};

std::span<const ModelType> model_types();
/// Null if there is none of this name.
const ModelType* find_model_type(std::string_view name);
/// Throws an InputError if there is none.
const ModelType& model_type(std::string_view name);

}  // namespace lyre
