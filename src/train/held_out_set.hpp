#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "comm/communicator.hpp"
#include "config/config.hpp"
#include "corpus/corpus.hpp"
#include "covariates/design.hpp"
#include "inference/inference.hpp"
#include "train/trainer.hpp"

namespace lyre {

/// For InferenceOptions::samples. A model of release 1, known by its preparation, infers as it did.
bool infers_by_sampling(const ModelType& type, const Preparation& preparation);

/// How to read the file that corpus.held_out names.
CorpusOptions held_out_file_options(const Config& config);

/// The documents that a run is judged on and does not learn from: a file of their own, or a share of the
/// corpus. Each rank has some, and fetches rows for a few at a time. Every call is collective.
class HeldOutSet {
 public:
  /// Takes the share out of `corpus`, whose frequencies must outlive it.
  HeldOutSet(Communicator& world, const Config& config, Corpus& corpus, const Design& design, int threads);

  /// For the log.
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }
  /// A share's tokens, in their places among the rank's documents. Nothing for a file.
  [[nodiscard]] const std::optional<Shard>& taken() const { return taken_; }

  double perplexity(Trainer& trainer);
  /// For each of the rank's documents, its row of doc-topics.tsv if it is held out, and else nothing.
  StringTable document_rows(Trainer& trainer, const StringTable& ids);

 private:
  /// Documents are fitted where the trainer samples, in the memory that it leaves.
  [[nodiscard]] InferenceOptions beside(const Trainer& trainer) const;
  /// Calls work(model, documents) for ranges that cover this rank's documents, with the rows that they need.
  void for_each_window(Trainer& trainer, const std::function<void(const TopicWeights&, DocumentRange)>& work);

  Communicator* world_;
  std::span<const std::uint64_t> frequencies_;
  int threads_;
  bool samples_;
  std::optional<std::uint64_t> device_memory_;
  std::optional<Shard> taken_;
  Shard known_;  ///< Without the words that training never sees.
  std::vector<std::string> notes_;
};

}  // namespace lyre
