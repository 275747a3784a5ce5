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

inline constexpr FileKind kAssignmentsKind{.name = "state", .version = 2};
inline constexpr FileKind kCorpusKind{.name = "corpus", .version = 2};

/// Each fills a file of its kind, which is left for the caller to commit.
void write_state_part(SectionWriter& file, const Shard& shard, std::span<const Topic> topics, int threads);
void write_corpus_part(SectionWriter& file, const Shard& shard, const StringTable& ids, int threads);

/// Each throws DamagedFile unless one part is as the manifest says.
void verify_state_part(const CheckpointFolder& folder, const Manifest& manifest, std::size_t part,
                       FileKind kind);
void verify_corpus_part(const CheckpointFolder& folder, const CorpusRecord& corpus, std::size_t part);

/// Who shares a pass over a stored corpus. The ranks take its blocks in turn.
struct Visitors {
  int threads = 1;
  int rank = 0;
  int ranks = 1;
};
using BlockVisitor = std::function<void(const Shard&, const StringTable& ids, int thread)>;

/// Visits the corpus a few megabytes at a time. Each thread meets its blocks in order.
void visit_stored_corpus(const CheckpointFolder& folder, const CorpusRecord& corpus,
                         std::size_t vocabulary_size, Visitors visitors, const BlockVisitor& visit);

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
