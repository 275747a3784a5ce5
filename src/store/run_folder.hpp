#pragma once

#include <filesystem>
#include <string_view>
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
  /// The user's own, which Lyre only reads.
  [[nodiscard]] std::filesystem::path topic_names() const { return path_ / "topic-names.tsv"; }
  [[nodiscard]] std::filesystem::path lock() const { return path_ / ".lyre-lock"; }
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
  /// Whether training has surely written here. A config, a model or a table alone may be anybody's.
  [[nodiscard]] bool holds_run() const;

 private:
  std::filesystem::path path_;
};

/// Whether this is one of the files that make up a run, or has the name of one that the run has yet to
/// write. Links are not followed.
bool is_part_of_run(const std::filesystem::path& path);

/// What a sweep writes beside its runs' folders.
inline constexpr std::string_view kSweepTable = "sweep.tsv";
bool is_table_of_sweep(const std::filesystem::path& path);

}  // namespace lyre
