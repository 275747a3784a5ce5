#include "store/checkpoint_parts.hpp"

#include <algorithm>
#include <string>
#include <utility>

namespace lyre {
namespace {

constexpr FileKind kCorpusKind{.name = "corpus", .version = 1};
constexpr std::uint64_t kTokensInBlock = std::uint64_t{1} << 18U;
constexpr std::size_t kDocumentsInBlock = std::size_t{1} << 15U;

std::string block_name(std::size_t block) { return "block." + std::to_string(block); }

template <typename Value>
PartRecord write_part(const std::filesystem::path& path, FileKind kind, const Shard& shard,
                      std::span<const Value> values, const StringTable& ids) {
  SectionWriter file(path, kind);
  std::vector<DocumentId> first_documents;
  TokenBlock<Value> block;
  std::string archive;
  for (std::size_t document = 0; document < shard.documents();) {
    const std::uint64_t first_token = shard.offsets[document];
    block.first_document = shard.first_document + document;
    block.lengths.clear();
    block.ids = {};
    for (; document < shard.documents() && shard.offsets[document] - first_token < kTokensInBlock &&
           block.lengths.size() < kDocumentsInBlock;
         ++document) {
      block.lengths.push_back(static_cast<std::uint32_t>(shard.length(document)));
      if (!ids.empty()) block.ids.push_back(ids[document]);
    }
    const std::span<const Value> taken = values.subspan(first_token, shard.offsets[document] - first_token);
    block.values.assign(taken.begin(), taken.end());
    encode_record(block, archive);
    file.add<char>(block_name(first_documents.size()), archive);
    first_documents.push_back(block.first_document);
  }
  file.add<DocumentId>("first_documents", first_documents);
  return {.first_document = shard.first_document, .documents = shard.documents(), .checksum = file.commit()};
}

SectionReader open_part(const std::filesystem::path& path, FileKind kind, const PartRecord& record) {
  SectionReader file(path, kind);
  if (file.checksum() != record.checksum) throw DamagedFile(path, "the file belongs to another checkpoint");
  return file;
}

/// Returns where each document starts among the block's values, which must be under `bound`.
template <typename Value>
std::vector<std::uint64_t> read_block(const SectionReader& file, std::size_t index, std::size_t bound,
                                      TokenBlock<Value>& block) {
  const std::string name = block_name(index);
  file.require(decode_record(file.read<std::string>(name), block), name);
  std::vector<std::uint64_t> offsets{0};
  for (const std::uint32_t length : block.lengths) offsets.push_back(offsets.back() + length);
  file.require(offsets.back() == block.values.size() &&
                   offsets_are_valid(block.ids.offsets, block.ids.text.size()) &&
                   std::ranges::all_of(block.values, [bound](Value value) { return value < bound; }),
               name);
  return offsets;
}

}  // namespace

PartRecord write_state_part(const std::filesystem::path& path, const Shard& shard,
                            std::span<const Topic> topics) {
  return write_part(path, kAssignmentsKind, shard, topics, {});
}

PartRecord write_corpus_part(const std::filesystem::path& path, const Shard& shard, const StringTable& ids) {
  return write_part<WordId>(path, kCorpusKind, shard, shard.words, ids);
}

void verify_state_part(const CheckpointFolder& folder, const Manifest& manifest, std::size_t part,
                       FileKind kind) {
  open_part(folder.state_part(manifest.number, part), kind, manifest.parts[part]).verify();
}

void verify_corpus_part(const CheckpointFolder& folder, const CorpusRecord& corpus, std::size_t part) {
  open_part(folder.corpus_part(corpus.number, part), kCorpusKind, corpus.parts[part]).verify();
}

void visit_stored_corpus(const CheckpointFolder& folder, const CorpusRecord& corpus,
                         std::size_t vocabulary_size,
                         const std::function<void(const Shard&, const StringTable&)>& visit) {
  Shard shard;
  TokenBlock<WordId> block;
  for (std::size_t part = 0; part < corpus.parts.size(); ++part) {
    const SectionReader file =
        open_part(folder.corpus_part(corpus.number, part), kCorpusKind, corpus.parts[part]);
    for (std::size_t index = 0; index < file.section<DocumentId>("first_documents").count; ++index) {
      shard.first_document += shard.documents();
      shard.offsets = read_block(file, index, vocabulary_size, block);
      shard.words.assign(block.values.begin(), block.values.end());
      file.require(block.first_document == shard.first_document && block.ids.size() == shard.documents(),
                   block_name(index));
      visit(shard, block.ids);
    }
  }
}

Assignments AssignmentReader::read(const Shard& shard) {
  Assignments topics;
  topics.reserve(shard.tokens());
  for (std::size_t local = 0; local < shard.documents(); ++local) {
    const DocumentId document = shard.first_document + local;
    if (document - block_.first_document >= block_.lengths.size()) load_block_of(document);
    const std::size_t place = document - block_.first_document;
    if (block_.lengths[place] != shard.length(local)) {
      throw DamagedFile(file_->path(), "its documents are not those of the corpus");
    }
    const auto stored = std::span(block_.values).subspan(offsets_[place], block_.lengths[place]);
    topics.insert(topics.end(), stored.begin(), stored.end());
  }
  return topics;
}

void AssignmentReader::load_block_of(DocumentId document) {
  const std::vector<PartRecord>& parts = manifest_->parts;
  // The last part that starts at or before the document: any before it with the same start is empty.
  const auto part = static_cast<std::size_t>(
      std::ranges::upper_bound(parts, document, {}, &PartRecord::first_document) - parts.begin() - 1);
  if (!file_ || part != part_) {
    file_ = open_part(folder_->state_part(manifest_->number, part), kAssignmentsKind, parts[part]);
    first_documents_ = file_->read<std::vector<DocumentId>>("first_documents");
    part_ = part;
  }
  const auto blocks_before = std::ranges::upper_bound(first_documents_, document) - first_documents_.begin();
  file_->require(blocks_before > 0, "first_documents");
  offsets_ = read_block(*file_, blocks_before - 1, manifest_->priors.topics(), block_);
  file_->require(document - block_.first_document < block_.lengths.size(), "first_documents");
}

}  // namespace lyre
