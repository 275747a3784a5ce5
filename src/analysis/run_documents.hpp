#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "core/narrow_vector.hpp"
#include "core/shard.hpp"
#include "inference/model.hpp"
#include "store/checkpoint_parts.hpp"
#include "store/run_folder.hpp"

namespace lyre {

/// One document of a run, valid during a visit.
struct FittedDocument {
  DocumentId number;
  std::string_view id;
  NarrowSpan words;               ///< Those that the model knows.
  std::span<const float> tokens;  ///< In each topic.
  /// A proportion is its tokens plus its alpha, over the sum of those. With covariates, these are its own.
  const Priors* priors;
};

/// The documents that a run was given, held-out ones too, read in order from its checkpoint a few megabytes
/// at a time.
class RunDocuments {
 public:
  /// Throws an InputError unless the run has a whole checkpoint.
  explicit RunDocuments(const RunFolder& folder);
  /// The same, with the ranks sharing the checks. Collective, with agreed errors.
  RunDocuments(Communicator& world, const RunFolder& folder);
  /// A checkpoint may have been deleted to save room.
  static bool are_kept(const RunFolder& folder) { return name_is_taken(folder.checkpoints().path()); }

  [[nodiscard]] const Manifest& manifest() const { return manifest_; }
  [[nodiscard]] std::uint64_t size() const;

  /// Throws an InputError unless the documents' word ids are the model's.
  void visit_words(const Model& model,
                   const std::function<void(const Shard&, const StringTable& ids)>& visit) const;
  /// The same for a share of them, on several threads at once.
  void visit_words(const Model& model, Visitors visitors, const BlockVisitor& visit) const;
  /// With the topics of doc-topics.tsv. Those are as trained for training documents and inferred for others,
  /// and for all if the checkpoint has since moved on from the model.
  void visit_fitted(const Model& model, int threads,
                    const std::function<void(const FittedDocument&)>& visit) const;

 private:
  CheckpointFolder folder_;
  Manifest manifest_;
};

}  // namespace lyre
