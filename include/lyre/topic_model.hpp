#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "lyre/documents.hpp"
#include "lyre/error.hpp"
#include "lyre/export.hpp"

namespace lyre {

struct Model;

/// A trained model. It never changes, so threads may share it, and copying it costs nothing.
class TopicModel {
 public:
  /// From a run's folder or a model file.
  LYRE_EXPORT static TopicModel load(const std::filesystem::path& run);
  /// Writes a model file, which the `lyre` command takes in place of a run.
  LYRE_EXPORT void save(const std::filesystem::path& file) const;
  /// The bytes of that file, and the way back from them.
  [[nodiscard]] const std::string& bytes() const { return *bytes_; }
  LYRE_EXPORT static TopicModel from_bytes(std::string bytes);

  /// The model.type that it was trained as, such as "lda".
  [[nodiscard]] LYRE_EXPORT std::string type() const;
  [[nodiscard]] LYRE_EXPORT std::size_t topics() const;
  [[nodiscard]] LYRE_EXPORT std::vector<std::string> vocabulary() const;
  /// For each topic, up to `count` words, heaviest first.
  [[nodiscard]] LYRE_EXPORT std::vector<std::vector<std::string>> top_words(std::size_t count = 10) const;
  /// p(word | topic) for each word of the vocabulary.
  [[nodiscard]] LYRE_EXPORT std::vector<double> word_probabilities(std::size_t topic) const;

  /// For each document in turn, its share of each topic. Words are matched by spelling, and unknown ones are
  /// left out. 0 threads means one for each core.
  [[nodiscard]] LYRE_EXPORT std::vector<double> infer(const Documents& documents, int threads = 0) const;
  /// By document completion, as `lyre evaluate` measures it.
  [[nodiscard]] LYRE_EXPORT double perplexity(const Documents& documents, int threads = 0) const;

 private:
  friend struct LibraryAccess;
  TopicModel() = default;

  std::shared_ptr<const Model> model_;
  std::shared_ptr<const std::string> bytes_;  ///< Kept so that saving loses nothing.
};

}  // namespace lyre
