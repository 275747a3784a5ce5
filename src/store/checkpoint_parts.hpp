#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "core/shard.hpp"
#include "core/string_table.hpp"
#include "store/checkpoint_folder.hpp"
#include "store/section_file.hpp"

// A part holds one rank's documents in blocks, each with its own checksum and keyed by its first document's
// place in the corpus. A reader takes only the blocks that it needs, however the ranks were cut.

namespace lyre {

inline constexpr FileKind kAssignmentsKind{.name = "state", .version = 1};

PartRecord write_state_part(const std::filesystem::path& path, const Shard& shard,
                            std::span<const Topic> topics);
PartRecord write_corpus_part(const std::filesystem::path& path, const Shard& shard, const StringTable& ids);

/// Each throws DamagedFile unless one part is as the manifest says.
void verify_state_part(const CheckpointFolder& folder, const Manifest& manifest, std::size_t part,
                       FileKind kind);
void verify_corpus_part(const CheckpointFolder& folder, const CorpusRecord& corpus, std::size_t part);

/// Visits the whole corpus in order, a few megabytes at a time, with the documents' ids.
void visit_stored_corpus(const CheckpointFolder& folder, const CorpusRecord& corpus,
                         std::size_t vocabulary_size,
                         const std::function<void(const Shard&, const StringTable&)>& visit);

/// Reads a checkpoint's topics. The folder and the manifest outlive it.
class AssignmentReader {
 public:
  AssignmentReader(const CheckpointFolder& folder, const Manifest& manifest)
      : folder_(&folder), manifest_(&manifest) {}

  /// Of any range of documents. Throws DamagedFile if their lengths are not those stored.
  Assignments read(const Shard& shard);

 private:
  void load_block_of(DocumentId document);

  const CheckpointFolder* folder_;
  const Manifest* manifest_;
  std::size_t part_ = 0;
  std::optional<SectionReader> file_;
  std::vector<DocumentId> first_documents_;
  TokenBlock<Topic> block_;
  std::vector<std::uint64_t> offsets_;
};

}  // namespace lyre
