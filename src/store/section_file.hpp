#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include "core/string_table.hpp"
#include "store/file.hpp"

// The container of every binary file that Lyre stores: a header, named arrays, and a table that gives the
// type, place and checksum of each. docs/file-formats.md has the layout, which never changes.

namespace lyre {

static_assert(std::endian::native == std::endian::little, "stored files are little-endian");

/// What a file holds, and the newest layout of it that this release knows.
struct FileKind {
  std::string_view name;  ///< At most 8 characters.
  std::uint32_t version = 1;
};

struct Section {
  std::string name;
  std::string type;        ///< As NumPy spells it, such as "<u4".
  bool essential = false;  ///< A reader that does not know this section must refuse the file.
  std::uint32_t checksum = 0;
  std::uint64_t offset = 0;
  std::uint64_t count = 0;

  [[nodiscard]] std::uint64_t bytes() const { return count * static_cast<std::uint64_t>(type.back() - '0'); }
};

template <typename T>
  requires std::is_arithmetic_v<T>
std::string section_type() {
  if (sizeof(T) == 1) return "|u1";
  const char integer = std::is_signed_v<T> ? 'i' : 'u';
  return {'<', std::is_floating_point_v<T> ? 'f' : integer, static_cast<char>('0' + sizeof(T))};
}

/// A file to write, or a string to fill with the same bytes.
using Destination = std::variant<std::filesystem::path, std::string*>;

class SectionReader;

class SectionWriter {
 public:
  SectionWriter(Destination destination, FileKind kind);

  /// Makes room for a section that append() then fills. Several may be filled side by side.
  template <typename T>
  std::size_t reserve(std::string_view name, std::uint64_t count, bool essential = false) {
    return reserve(
        {.name = std::string(name), .type = section_type<T>(), .essential = essential, .count = count});
  }
  template <typename T>
  void append(std::size_t section, std::span<const T> values) {
    append_bytes(section, std::as_bytes(values));
  }

  template <typename T>
  void add(std::string_view name, std::span<const T> values) {
    append(reserve<T>(name, values.size()), values);
  }
  template <typename T>
  void add_value(std::string_view name, T value) {
    add(name, std::span<const T>(&value, 1));
  }
  /// For bytes whose checksum_of() another thread has taken.
  void add_checked(std::string_view name, std::string_view bytes, std::uint32_t checksum);
  [[nodiscard]] static std::uint32_t checksum_of(std::string_view bytes);
  /// As the sections NAME.text and NAME.offsets.
  void add_strings(const std::string& name, const StringTable& strings);
  /// The same for so many strings of so many bytes in all, which come a range at a time.
  std::size_t reserve_strings(const std::string& name, std::uint64_t count, std::uint64_t bytes);
  void append_strings(std::size_t section, const StringTable& strings);
  /// Every section of another file, as it is there.
  void add_all(const SectionReader& other);

  /// Puts the file in place, and returns a checksum that stands for all of it.
  std::uint32_t commit();

 private:
  std::size_t reserve(Section section);
  void append_bytes(std::size_t section, std::span<const std::byte> bytes);
  void write_at(std::uint64_t offset, std::span<const std::byte> bytes);

  std::optional<OutputFile> file_;
  std::string* bytes_ = nullptr;
  FileKind kind_;
  std::vector<Section> sections_;
  std::vector<std::uint64_t> bytes_filled_;
  std::uint64_t end_;
};

/// Throws DamagedFile for whatever fails a check, and a plain InputError for a file from a newer release.
class SectionReader {
 public:
  /// `known` names the essential sections that the caller understands.
  SectionReader(InputFile file, FileKind kind, std::span<const std::string_view> known = {});
  SectionReader(const std::filesystem::path& path, FileKind kind,
                std::span<const std::string_view> known = {})
      : SectionReader(InputFile(path), kind, known) {}

  [[nodiscard]] const std::filesystem::path& path() const { return file_.path(); }
  [[nodiscard]] std::uint32_t checksum() const { return checksum_; }
  [[nodiscard]] std::uint32_t version() const { return version_; }
  [[nodiscard]] bool has(const std::string& name) const { return sections_.contains(name); }

  template <typename T>
  [[nodiscard]] const Section& section(const std::string& name) const {
    return find(name, section_type<T>());
  }
  /// Container is a vector or a string.
  template <typename Container>
  [[nodiscard]] Container read(const std::string& name) const {
    const Section& found = section<typename Container::value_type>(name);
    Container values(found.count, {});
    read_checked(found, std::as_writable_bytes(std::span(values)));
    return values;
  }
  template <typename T>
  [[nodiscard]] T read_value(const std::string& name) const {
    const auto values = read<std::vector<T>>(name);
    require(values.size() == 1, name);
    return values.front();
  }
  [[nodiscard]] StringTable read_strings(const std::string& name) const;
  /// Values from `first` on, with no checksum: call verify() beforehand.
  template <typename T>
  void read_range(const Section& section, std::uint64_t first, std::span<T> values) const {
    require(first <= section.count && values.size() <= section.count - first, section.name);
    file_.read_at(section.offset + (first * sizeof(T)), std::as_writable_bytes(values));
  }

  /// Checks every section's checksum, in little memory.
  void verify() const;
  /// Throws DamagedFile, naming a section, unless `consistent`.
  void require(bool consistent, std::string_view name) const;

 private:
  friend class SectionWriter;

  /// In little memory, and checking the checksum at the end.
  void read_pieces(const Section& section, const std::function<void(std::span<const std::byte>)>& take) const;
  [[nodiscard]] const Section& find(const std::string& name, const std::string& type) const;
  void read_checked(const Section& section, std::span<std::byte> bytes) const;
  void compare_checksum(const Section& section, std::uint32_t found) const;

  InputFile file_;
  std::map<std::string, Section> sections_;
  std::uint32_t checksum_ = 0;
  std::uint32_t version_ = 0;
};

/// Whether the offsets rise from 0 to `total`.
inline bool offsets_are_valid(std::span<const std::uint64_t> offsets, std::uint64_t total) {
  return !offsets.empty() && offsets.front() == 0 && offsets.back() == total &&
         std::ranges::is_sorted(offsets);
}

}  // namespace lyre
