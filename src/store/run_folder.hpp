#pragma once

#include <filesystem>
#include <utility>
#include <vector>

#include "store/checkpoint_folder.hpp"
#include "store/file.hpp"

namespace lyre {

/// The names of a run's files.
class RunFolder {
 public:
  explicit RunFolder(std::filesystem::path path) : path_(std::move(path)) {}

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path config() const { return path_ / "config.yaml"; }
  [[nodiscard]] std::filesystem::path record() const { return path_ / "run.json"; }
  [[nodiscard]] std::filesystem::path trace() const { return path_ / "trace.csv"; }
  [[nodiscard]] std::filesystem::path model() const { return path_ / "model.lyre"; }
  [[nodiscard]] std::filesystem::path topics() const { return path_ / "topics.tsv"; }
  [[nodiscard]] std::filesystem::path document_topics() const { return path_ / "doc-topics.tsv"; }
  [[nodiscard]] std::filesystem::path document_metadata() const { return path_ / "doc-metadata.tsv"; }
  [[nodiscard]] CheckpointFolder checkpoints() const { return CheckpointFolder(path_ / "checkpoint"); }

  /// What the end of training writes.
  [[nodiscard]] std::vector<std::filesystem::path> results() const {
    return {model(), topics(), document_topics()};
  }
  /// All but the checkpoints.
  [[nodiscard]] std::vector<std::filesystem::path> files() const {
    return {record(), model(), topics(), document_topics(), document_metadata(), trace(), config()};
  }

  /// Throws an InputError unless this is a folder that training has written to.
  void require_run() const;
  /// Throws an InputError if writing to `output` would replace one of the run's own files.
  void refuse_own_file(const std::filesystem::path& output) const;

 private:
  std::filesystem::path path_;
};

}  // namespace lyre
