#include "store/checkpoint_folder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <functional>
#include <map>
#include <string>
#include <system_error>

namespace lyre {
namespace {

namespace fs = std::filesystem;

constexpr FileKind kIdentityKind{.name = "identity", .version = 1};
constexpr FileKind kManifestKind{.name = "manifest", .version = 1};
constexpr std::string_view kStatePrefix = "state-";
constexpr std::string_view kCorpusPrefix = "corpus-";

fs::path numbered(const fs::path& folder, std::string_view prefix, std::uint64_t number) {
  return folder / fmt::format("{}{:06}", prefix, number);
}

/// The states and corpus copies in a folder, newest first. Other files are somebody else's.
std::map<std::uint64_t, fs::path, std::greater<>> numbered_folders(const fs::path& folder) {
  std::map<std::uint64_t, fs::path, std::greater<>> found;
  std::error_code failure;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, failure)) {
    const std::string name = entry.path().filename().string();
    std::uint64_t number = 0;
    std::from_chars(name.data() + (name.find('-') + 1), name.data() + name.size(), number);
    for (const std::string_view prefix : {kStatePrefix, kCorpusPrefix}) {
      if (entry.path() == numbered(folder, prefix, number)) found.emplace(number, entry.path());
    }
  }
  if (failure && failure.value() != ENOENT && failure.value() != ENOTDIR) {
    throw_file_error(folder, "read", failure.value());
  }
  return found;
}

std::uint64_t make_next_folder(const fs::path& folder, std::string_view prefix) {
  const auto existing = numbered_folders(folder);
  const std::uint64_t number = existing.empty() ? 1 : existing.begin()->first + 1;
  make_folder(numbered(folder, prefix, number));
  return number;
}

template <typename Record>
void write_record_file(const fs::path& path, FileKind kind, const Record& record) {
  std::string archive;
  encode_record(record, archive);
  SectionWriter file(path, kind);
  file.add<char>("archive", archive);
  file.commit();
}

template <typename Record>
Record read_record_file(const fs::path& path, FileKind kind) {
  const SectionReader file(path, kind);
  Record record;
  file.require(decode_record(file.read<std::string>("archive"), record), "archive");
  return record;
}

bool parts_are_consecutive(const std::vector<PartRecord>& parts) {
  DocumentId next = 0;
  for (const PartRecord& part : parts) {
    if (part.first_document != next) return false;
    next += part.documents;
  }
  return !parts.empty();
}

}  // namespace

fs::path CheckpointFolder::state_part(std::uint64_t number, std::size_t part) const {
  return numbered(numbered(path_, kStatePrefix, number), "part-", part);
}

fs::path CheckpointFolder::sample_sum(std::uint64_t number) const {
  return numbered(path_, kStatePrefix, number) / "sample-sum";
}

fs::path CheckpointFolder::vocabulary(std::uint64_t number) const {
  return numbered(path_, kCorpusPrefix, number) / "vocabulary";
}

fs::path CheckpointFolder::corpus_part(std::uint64_t number, std::size_t part) const {
  return numbered(numbered(path_, kCorpusPrefix, number), "part-", part);
}

std::vector<std::uint64_t> CheckpointFolder::numbers() const {
  std::vector<std::uint64_t> finished;
  for (const auto& [number, folder] : numbered_folders(path_)) {
    if (name_is_taken(folder / "manifest")) finished.push_back(number);
  }
  return finished;
}

Manifest CheckpointFolder::read_manifest(std::uint64_t number) const {
  const fs::path file = numbered(path_, kStatePrefix, number) / "manifest";
  auto manifest = read_record_file<Manifest>(file, kManifestKind);
  if (manifest.number != number || !parts_are_consecutive(manifest.parts) ||
      !parts_are_consecutive(manifest.corpus.parts)) {
    throw DamagedFile(file, "the manifest does not describe this checkpoint");
  }
  return manifest;
}

std::optional<RunIdentity> CheckpointFolder::read_identity() const {
  if (!name_is_taken(path_ / "identity")) return std::nullopt;
  return read_record_file<RunIdentity>(path_ / "identity", kIdentityKind);
}

SectionReader CheckpointFolder::open_vocabulary(const CorpusRecord& corpus) const {
  SectionReader file(vocabulary(corpus.number), kVocabularyKind);
  if (file.checksum() != corpus.vocabulary_checksum) {
    throw DamagedFile(file.path(), "the file belongs to another checkpoint");
  }
  return file;
}

StringTable CheckpointFolder::read_vocabulary(const CorpusRecord& corpus) const {
  return open_vocabulary(corpus).read_strings("vocabulary");
}

void CheckpointFolder::write_identity(const RunIdentity& identity) const {
  make_folder(path_);
  write_record_file(path_ / "identity", kIdentityKind, identity);
}

std::uint64_t CheckpointFolder::begin_state() const { return make_next_folder(path_, kStatePrefix); }
std::uint64_t CheckpointFolder::begin_corpus() const { return make_next_folder(path_, kCorpusPrefix); }

void CheckpointFolder::write_manifest(const Manifest& manifest) const {
  write_record_file(numbered(path_, kStatePrefix, manifest.number) / "manifest", kManifestKind, manifest);
}

void CheckpointFolder::keep_only(std::span<const std::uint64_t> numbers) const {
  for (const auto& [number, folder] : numbered_folders(path_)) {
    if (std::ranges::find(numbers, number) == numbers.end()) remove(number);
  }
}

void CheckpointFolder::remove_unfinished(std::uint64_t number) const {
  for (const auto& [earlier, folder] : numbered_folders(path_)) {
    const bool is_state = folder == numbered(path_, kStatePrefix, earlier);
    if (earlier < number && is_state && !name_is_taken(folder / "manifest")) remove(earlier);
  }
}

void CheckpointFolder::remove(std::uint64_t number) const {
  // The manifest goes first: a kill must not leave one that names missing parts.
  remove_path(numbered(path_, kStatePrefix, number) / "manifest");
  // A network file system keeps a file that is open elsewhere. The next checkpoint will try again.
  std::error_code ignored;
  fs::remove_all(numbered(path_, kStatePrefix, number), ignored);
  fs::remove_all(numbered(path_, kCorpusPrefix, number), ignored);
}

}  // namespace lyre
