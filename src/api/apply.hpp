#pragma once

#include <functional>
#include <memory>
#include <span>
#include <utility>

#include "analysis/new_documents.hpp"
#include "corpus/in_memory.hpp"
#include "inference/model.hpp"

namespace lyre {

using SharedDocuments = std::shared_ptr<const DocumentsInMemory>;

/// How a model is applied to documents.
struct ApplyControls {
  int threads = 0;  ///< 0 is one for each core.
  DeviceChoice device = DeviceChoice::kAuto;
  /// Called every few hundred documents for each thread, from the caller's thread. It may throw.
  std::function<void()> on_progress = [] {};
};

/// `stated`, unless it is 0.
int threads_or_all(int stated);

/// Fills `shares` with a row of topics for each document.
KnownTokens infer_shares(const Model& model, SharedDocuments documents, const ApplyControls& controls,
                         std::span<double> shares);
/// Throws an InputError if no document can be scored.
std::pair<double, KnownTokens> perplexity_of(const Model& model, SharedDocuments documents,
                                             const ApplyControls& controls);

}  // namespace lyre
