#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "analysis/inference.hpp"
#include "analysis/model.hpp"
#include "corpus/in_memory.hpp"
#include "study/new_documents.hpp"

namespace lyre {

using SharedDocuments = std::shared_ptr<const DocumentsInMemory>;

/// How a model is applied to documents.
struct ApplyControls {
  int threads = 0;  ///< 0 is one for each core.
  /// Called every few hundred documents, from the caller's thread. It may throw.
  std::function<void()> on_progress = [] {};
};

/// A model in memory with the bytes of its file, so that saving it loses nothing, whatever its type.
class StoredModel {
 public:
  /// `run` is a run's folder or a model file.
  static StoredModel of_run(const std::filesystem::path& run);
  static StoredModel from_bytes(std::string bytes);

  [[nodiscard]] const std::string& bytes() const { return bytes_; }
  [[nodiscard]] const Model& model() const { return model_; }
  void save(const std::filesystem::path& file) const;

  [[nodiscard]] std::vector<std::string> vocabulary() const;
  [[nodiscard]] std::vector<std::vector<std::string>> top_words(std::size_t count) const;
  /// Fills `shares` with a row of topics for each document.
  KnownTokens infer(SharedDocuments documents, const ApplyControls& controls, std::span<double> shares) const;
  /// Throws an InputError if no document can be scored.
  [[nodiscard]] double perplexity(SharedDocuments documents, const ApplyControls& controls) const;

 private:
  StoredModel(std::string bytes, Model model) : bytes_(std::move(bytes)), model_(std::move(model)) {}

  /// Calls work(documents, threads) on the words that the model knows, a piece at a time and in order.
  KnownTokens for_each_piece(SharedDocuments documents, const ApplyControls& controls,
                             const std::function<void(DocumentRange, int)>& work) const;

  std::string bytes_;
  Model model_;
};

}  // namespace lyre
