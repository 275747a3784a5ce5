#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "analysis/coherence.hpp"
#include "analysis/run_documents.hpp"
#include "train/callbacks.hpp"

namespace lyre {

inline constexpr std::size_t kDefaultTopWords = 10;

/// Windows of 10 tokens for text, and whole documents for counts, which have no order.
Windows default_windows(const Model& model);
/// Counts the windows of the run's own documents.
Cooccurrence count_in_run(const RunDocuments& documents, const Model& model, std::span<const WordList> topics,
                          int threads);

struct EvaluationOptions {
  std::filesystem::path run;
  std::filesystem::path held_out;   ///< Empty: the run's own, if it has any.
  std::filesystem::path reference;  ///< The corpus for coherence. Empty: the run's own.
  std::vector<std::string> overrides;
  std::uint64_t top_words = kDefaultTopWords;
  std::uint64_t window = 0;  ///< 0: each measure's usual one.
  bool gensim_windows = false;
  bool c_v = false;
  const Callbacks* listener = nullptr;  ///< Takes the place of standard error.
};

/// The JSON that docs/evaluation.md describes. Notes go to standard error. Collective, with agreed errors.
std::string evaluate_run(Communicator& world, const EvaluationOptions& options);

}  // namespace lyre
