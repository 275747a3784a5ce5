#include "store/checkpoint_parts.hpp"

#include <algorithm>
#include <numeric>
#include <string>
#include <utility>

#include "core/parallel.hpp"
#include "store/token_packing.hpp"

namespace lyre {
namespace {

constexpr std::uint64_t kTokensInBlock = std::uint64_t{1} << 18U;
constexpr std::uint64_t kDocumentsInBlock = std::uint64_t{1} << 15U;

std::string block_name(std::size_t block) { return "block." + std::to_string(block); }

struct alignas(64) BlockInHand {
  TokenBlock<std::uint8_t> block;
  std::string archive;
  std::uint32_t checksum = 0;
};

template <typename Values>
void write_part(SectionWriter& file, const Shard& shard, Values values, const StringTable& ids, int threads) {
  const std::vector<std::size_t> starts =
      cut_into_pieces(shard, kTokensInBlock, kTokensInBlock / kDocumentsInBlock);
  std::vector<BlockInHand> hands(threads);
  std::vector<DocumentId> first_documents;
  const auto encode = [&](std::size_t index, int thread) {
    auto& [block, archive, checksum] = hands[thread];
    block.first_document = shard.first_document + starts[index];
    block.lengths.clear();
    block.ids = {};
    for (std::size_t document = starts[index]; document < starts[index + 1]; ++document) {
      block.lengths.push_back(static_cast<std::uint32_t>(shard.length(document)));
      if (!ids.empty()) block.ids.push_back(ids[document]);
    }
    const std::uint64_t first = shard.offsets[starts[index]];
    pack_tokens(values.subspan(first, shard.offsets[starts[index + 1]] - first), block.values);
    encode_record(block, archive);
    checksum = SectionWriter::checksum_of(archive);
  };
  parallel_in_order(threads, starts.size() - 1, encode, [&](std::size_t index, int thread) {
    file.add_checked(block_name(index), hands[thread].archive, hands[thread].checksum);
    first_documents.push_back(hands[thread].block.first_document);
  });
  file.add<DocumentId>("first_documents", first_documents);
}

template <typename Value>
bool decode_packed(std::string_view archive, TokenBlock<Value>& block) {
  TokenBlock<std::uint8_t> packed;
  if (!decode_record(archive, packed)) return false;
  block.first_document = packed.first_document;
  block.lengths = std::move(packed.lengths);
  block.ids = std::move(packed.ids);
  const std::size_t tokens = std::accumulate(block.lengths.begin(), block.lengths.end(), std::size_t{0});
  return unpack_tokens(packed.values, tokens, block.values);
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
  const auto archive = file.read<std::string>(name);
  file.require(file.version() == 1 ? decode_record(archive, block) : decode_packed(archive, block), name);
  std::vector<std::uint64_t> offsets{0};
  for (const std::uint32_t length : block.lengths) offsets.push_back(offsets.back() + length);
  Value largest = 0;
  for (const Value value : block.values) largest = std::max(largest, value);
  file.require(offsets.back() == block.values.size() &&
                   offsets_are_valid(block.ids.offsets, block.ids.text.size()) && largest < bound,
               name);
  return offsets;
}

}  // namespace

void write_state_part(SectionWriter& file, const Shard& shard, std::span<const Topic> topics, int threads) {
  write_part(file, shard, topics, {}, threads);
}

void write_corpus_part(SectionWriter& file, const Shard& shard, const StringTable& ids, int threads) {
  write_part(file, shard, shard.words.span(), ids, threads);
}

void verify_state_part(const CheckpointFolder& folder, const Manifest& manifest, std::size_t part,
                       FileKind kind) {
  open_part(folder.state_part(manifest.number, part), kind, manifest.parts[part]).verify();
}

void verify_corpus_part(const CheckpointFolder& folder, const CorpusRecord& corpus, std::size_t part) {
  open_part(folder.corpus_part(corpus.number, part), kCorpusKind, corpus.parts[part]).verify();
}

void visit_stored_corpus(const CheckpointFolder& folder, const CorpusRecord& corpus,
                         std::size_t vocabulary_size, Visitors visitors, const BlockVisitor& visit) {
  std::vector<Shard> shards(visitors.threads);
  std::vector<TokenBlock<WordId>> blocks(visitors.threads);
  for (std::size_t part = 0; part < corpus.parts.size(); ++part) {
    const PartRecord& record = corpus.parts[part];
    const SectionReader file = open_part(folder.corpus_part(corpus.number, part), kCorpusKind, record);
    auto starts = file.read<std::vector<DocumentId>>("first_documents");
    starts.push_back(record.first_document + record.documents);
    file.require(starts.front() == record.first_document, "first_documents");
    parallel_for(visitors.threads, starts.size() - 1, [&](std::size_t index, int thread) {
      if (static_cast<int>((part + index) % visitors.ranks) != visitors.rank) return;
      Shard& shard = shards[thread];
      TokenBlock<WordId>& block = blocks[thread];
      shard.first_document = starts[index];
      shard.offsets = read_block(file, index, vocabulary_size, block);
      shard.words.resize(block.values.size());
      shard.words.set(0, block.values);
      file.require(block.first_document == starts[index] && block.ids.size() == shard.documents() &&
                       starts[index] + shard.documents() == starts[index + 1],
                   block_name(index));
      visit(shard, block.ids, thread);
    });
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
