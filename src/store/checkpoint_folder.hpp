#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <vector>

#include "core/string_table.hpp"
#include "store/checkpoint_records.hpp"
#include "store/section_file.hpp"

namespace lyre {

inline constexpr FileKind kVocabularyKind{.name = "vocab", .version = 1};

/// The checkpoints of one run:
///
///     identity                        what run this is, from before its first checkpoint
///     corpus-N/vocabulary, part-R     the words and ids of the documents, written once
///     state-N/manifest, part-R        one checkpoint: the topic of each token, or PLSI's rows
///
/// Each new folder takes the next number, so no part is ever rewritten. Nothing here communicates.
class CheckpointFolder {
 public:
  explicit CheckpointFolder(std::filesystem::path path) : path_(std::move(path)) {}

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path state_part(std::uint64_t number, std::size_t part) const;
  [[nodiscard]] std::filesystem::path sample_sum(std::uint64_t number) const;
  [[nodiscard]] std::filesystem::path vocabulary(std::uint64_t number) const;
  [[nodiscard]] std::filesystem::path corpus_part(std::uint64_t number, std::size_t part) const;

  /// Of the checkpoints that have a manifest, newest first.
  [[nodiscard]] std::vector<std::uint64_t> numbers() const;
  [[nodiscard]] Manifest read_manifest(std::uint64_t number) const;
  [[nodiscard]] std::optional<RunIdentity> read_identity() const;
  [[nodiscard]] StringTable read_vocabulary(const CorpusRecord& corpus) const;
  /// In little memory.
  void verify_vocabulary(const CorpusRecord& corpus) const { open_vocabulary(corpus).verify(); }

  void write_identity(const RunIdentity& identity) const;
  /// Each makes the folder that the ranks then write their parts in, and returns its number.
  [[nodiscard]] std::uint64_t begin_state() const;
  [[nodiscard]] std::uint64_t begin_corpus() const;
  /// Call once every part is on the disk.
  void write_manifest(const Manifest& manifest) const;

  /// Removes every checkpoint, finished or not, and every copy of the corpus, except those named.
  void keep_only(std::span<const std::uint64_t> numbers) const;
  /// Removes the checkpoints before `number` that never got a manifest.
  void remove_unfinished(std::uint64_t number) const;
  void remove(std::uint64_t number) const;

 private:
  [[nodiscard]] SectionReader open_vocabulary(const CorpusRecord& corpus) const;

  std::filesystem::path path_;
};

}  // namespace lyre
