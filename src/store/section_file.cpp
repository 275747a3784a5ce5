#include "store/section_file.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <array>
#include <cstddef>
#include <utility>

namespace lyre {
namespace {

// The first byte and the line ending show a file that has been through a transfer in text mode.
constexpr std::array<char, 8> kMagic{'\x89', 'L', 'Y', 'R', 'E', '\r', '\n', '\x1a'};
constexpr std::uint64_t kAlignment = 8;
constexpr std::uint32_t kEssentialFlag = 1;

struct StoredHeader {
  std::array<char, 8> magic;
  std::array<char, 8> kind;
  std::uint32_t version;
  std::uint32_t sections;
  std::uint64_t table_offset;
  std::uint32_t table_checksum;
  std::uint32_t header_checksum;  // Of the fields above.
};
static_assert(sizeof(StoredHeader) == 40);

struct StoredSection {
  std::array<char, 36> name;
  std::array<char, 4> type;
  std::uint32_t flags;
  std::uint32_t checksum;
  std::uint64_t offset;
  std::uint64_t count;
};
static_assert(sizeof(StoredSection) == 64);

std::uint32_t crc(std::span<const std::byte> bytes, std::uint32_t so_far = 0) {
  if (bytes.empty()) return so_far;  // zlib takes a null pointer as a request to start again.
  return static_cast<std::uint32_t>(
      crc32_z(so_far, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

std::uint32_t header_crc(const StoredHeader& header) {
  return crc(std::as_bytes(std::span(&header, 1)).first(offsetof(StoredHeader, header_checksum)));
}

template <std::size_t kWidth>
std::array<char, kWidth> padded(std::string_view text) {
  if (text.size() > kWidth) throw Error(fmt::format("the name \"{}\" is too long to store", text));
  std::array<char, kWidth> field{};
  std::ranges::copy(text, field.begin());
  return field;
}

std::string unpadded(std::span<const char> field) { return {field.begin(), std::ranges::find(field, '\0')}; }

[[noreturn]] void refuse_newer(const InputFile& file, const std::string& novelty) {
  throw InputError(fmt::format("{}: written by a newer version of Lyre ({}); upgrade to open it",
                               file.path().string(), novelty));
}

StoredHeader read_header(const InputFile& file, FileKind kind) {
  StoredHeader header{};
  const std::size_t present = std::min<std::uint64_t>(file.size(), sizeof(header));
  file.read_at(0, std::as_writable_bytes(std::span(&header, 1)).first(present));
  if (!std::equal(kMagic.begin(), kMagic.begin() + std::min(present, kMagic.size()), header.magic.begin())) {
    throw DamagedFile(file.path(), fmt::format("not a Lyre {} file, or a damaged one", kind.name));
  }
  if (present < sizeof(header)) throw DamagedFile(file.path(), "the file is truncated");
  if (header.header_checksum != header_crc(header)) {
    throw DamagedFile(file.path(), "the file is damaged: its header fails its checksum");
  }
  if (unpadded(header.kind) != kind.name) {
    throw DamagedFile(file.path(),
                      fmt::format("a Lyre {} file, not a {} file", unpadded(header.kind), kind.name));
  }
  if (header.version > kind.version) {
    refuse_newer(file, fmt::format("format {}, where this one reads up to {}", header.version, kind.version));
  }
  const std::uint64_t size = header.table_offset + (header.sections * sizeof(StoredSection));
  if (header.table_offset > file.size() || size != file.size()) {
    throw DamagedFile(file.path(),
                      fmt::format("the file is {}: it has {} bytes and should have {}",
                                  size > file.size() ? "truncated" : "damaged", file.size(), size));
  }
  return header;
}

}  // namespace

SectionWriter::SectionWriter(Destination destination, FileKind kind)
    : kind_(kind), end_(sizeof(StoredHeader)) {
  if (auto* const path = std::get_if<std::filesystem::path>(&destination)) {
    file_.emplace(std::move(*path));
  } else {
    bytes_ = std::get<std::string*>(destination);
  }
}

void SectionWriter::write_at(std::uint64_t offset, std::span<const std::byte> bytes) {
  if (file_) {
    file_->write_at(offset, bytes);
    return;
  }
  bytes_->resize(std::max<std::size_t>(bytes_->size(), offset + bytes.size()));
  std::ranges::copy(bytes, std::as_writable_bytes(std::span(*bytes_)).subspan(offset).begin());
}

std::size_t SectionWriter::reserve(Section section) {
  section.offset = end_;
  end_ += (section.bytes() + kAlignment - 1) / kAlignment * kAlignment;
  sections_.push_back(std::move(section));
  bytes_filled_.push_back(0);
  return sections_.size() - 1;
}

void SectionWriter::append_bytes(std::size_t section, std::span<const std::byte> bytes) {
  Section& filling = sections_[section];
  write_at(filling.offset + bytes_filled_[section], bytes);
  filling.checksum = crc(bytes, filling.checksum);
  bytes_filled_[section] += bytes.size();
}

void SectionWriter::add_checked(std::string_view name, std::string_view bytes, std::uint32_t checksum) {
  Section& section = sections_[reserve<char>(name, bytes.size())];
  write_at(section.offset, std::as_bytes(std::span(bytes)));
  section.checksum = checksum;
  bytes_filled_.back() = bytes.size();
}

std::uint32_t SectionWriter::checksum_of(std::string_view bytes) {
  return crc(std::as_bytes(std::span(bytes)));
}

void SectionWriter::add_strings(const std::string& name, const StringTable& strings) {
  append_strings(reserve_strings(name, strings.size(), strings.text.size()), strings);
}

std::size_t SectionWriter::reserve_strings(const std::string& name, std::uint64_t count,
                                           std::uint64_t bytes) {
  const std::size_t text = reserve<char>(name + ".text", bytes);
  append<std::uint64_t>(reserve<std::uint64_t>(name + ".offsets", count + 1), std::array<std::uint64_t, 1>{});
  return text;
}

void SectionWriter::append_strings(std::size_t section, const StringTable& strings) {
  constexpr std::size_t kOffsetsInPiece = std::size_t{1} << 16U;
  std::vector<std::uint64_t> ends;
  for (auto rest = std::span(strings.offsets).subspan(1); !rest.empty(); rest = rest.subspan(ends.size())) {
    ends.resize(std::min(rest.size(), kOffsetsInPiece));
    for (std::size_t at = 0; at < ends.size(); ++at) ends[at] = bytes_filled_[section] + rest[at];
    append<std::uint64_t>(section + 1, ends);
  }
  append<char>(section, strings.text);
}

void SectionWriter::add_all(const SectionReader& other) {
  for (const auto& [name, section] : other.sections_) {
    const std::size_t copy =
        reserve({.name = name, .type = section.type, .essential = section.essential, .count = section.count});
    other.read_pieces(section, [&](std::span<const std::byte> piece) { append_bytes(copy, piece); });
  }
}

std::uint32_t SectionWriter::commit() {
  std::vector<StoredSection> table;
  for (const Section& section : sections_) {
    if (bytes_filled_[table.size()] != section.bytes()) {
      throw Error(fmt::format("section {} was given {} bytes of {}", section.name,
                              bytes_filled_[table.size()], section.bytes()));
    }
    table.push_back({.name = padded<sizeof(StoredSection::name)>(section.name),
                     .type = padded<sizeof(StoredSection::type)>(section.type),
                     .flags = section.essential ? kEssentialFlag : 0,
                     .checksum = section.checksum,
                     .offset = section.offset,
                     .count = section.count});
  }
  StoredHeader header{.magic = kMagic,
                      .kind = padded<sizeof(StoredHeader::kind)>(kind_.name),
                      .version = kind_.version,
                      .sections = static_cast<std::uint32_t>(table.size()),
                      .table_offset = end_,
                      .table_checksum = crc(std::as_bytes(std::span(table))),
                      .header_checksum = 0};
  header.header_checksum = header_crc(header);
  write_at(end_, std::as_bytes(std::span(table)));
  write_at(0, std::as_bytes(std::span(&header, 1)));
  if (file_) file_->commit();
  return header.header_checksum;
}

SectionReader::SectionReader(InputFile file, FileKind kind, std::span<const std::string_view> known)
    : file_(std::move(file)) {
  const StoredHeader header = read_header(file_, kind);
  checksum_ = header.header_checksum;
  version_ = header.version;
  std::vector<StoredSection> table(header.sections);
  file_.read_at(header.table_offset, std::as_writable_bytes(std::span(table)));
  if (crc(std::as_bytes(std::span(table))) != header.table_checksum) {
    throw DamagedFile(path(), "the file is damaged: its table of sections fails its checksum");
  }
  for (const StoredSection& stored : table) {
    const Section section{.name = unpadded(stored.name),
                          .type = unpadded(stored.type),
                          .essential = (stored.flags & kEssentialFlag) != 0,
                          .checksum = stored.checksum,
                          .offset = stored.offset,
                          .count = stored.count};
    require(section.type.size() == 3 && section.type.back() >= '1' && section.type.back() <= '8' &&
                section.offset <= header.table_offset && section.count <= header.table_offset &&
                section.bytes() <= header.table_offset - section.offset,
            section.name);
    if (section.essential && std::ranges::find(known, section.name) == known.end()) {
      refuse_newer(file_, "it has the section " + section.name);
    }
    require(sections_.emplace(section.name, section).second, section.name);
  }
}

StringTable SectionReader::read_strings(const std::string& name) const {
  StringTable strings{.text = read<std::string>(name + ".text"),
                      .offsets = read<std::vector<std::uint64_t>>(name + ".offsets")};
  require(offsets_are_valid(strings.offsets, strings.text.size()), name + ".offsets");
  return strings;
}

void SectionReader::verify() const {
  for (const auto& [name, section] : sections_) read_pieces(section, [](std::span<const std::byte>) {});
}

void SectionReader::read_pieces(const Section& section,
                                const std::function<void(std::span<const std::byte>)>& take) const {
  constexpr std::size_t kPieceBytes = std::size_t{1} << 18U;
  std::vector<std::byte> piece;
  std::uint32_t found = 0;
  for (std::uint64_t done = 0; done < section.bytes(); done += piece.size()) {
    piece.resize(std::min<std::uint64_t>(kPieceBytes, section.bytes() - done));
    file_.read_at(section.offset + done, piece);
    found = crc(piece, found);
    take(piece);
  }
  compare_checksum(section, found);
}

void SectionReader::require(bool consistent, std::string_view name) const {
  if (consistent) return;
  throw DamagedFile(path(), fmt::format("the file is damaged: section {} does not fit the rest", name));
}

const Section& SectionReader::find(const std::string& name, const std::string& type) const {
  const auto found = sections_.find(name);
  if (found == sections_.end())
    throw DamagedFile(path(), "the file is damaged: it lacks the section " + name);
  if (found->second.type != type) {
    refuse_newer(file_, fmt::format("section {} has the type {}", name, found->second.type));
  }
  return found->second;
}

void SectionReader::read_checked(const Section& section, std::span<std::byte> bytes) const {
  file_.read_at(section.offset, bytes);
  compare_checksum(section, crc(bytes));
}

void SectionReader::compare_checksum(const Section& section, std::uint32_t found) const {
  if (found == section.checksum) return;
  throw DamagedFile(path(), fmt::format("the file is damaged: section {} fails its checksum", section.name));
}

}  // namespace lyre
