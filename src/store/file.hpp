#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lyre/error.hpp"

struct gzFile_s;

namespace lyre {

/// A stored file that is missing, cut short or changed. An older copy may stand in for it.
class DamagedFile : public InputError {
 public:
  DamagedFile(const std::filesystem::path& path, std::string_view cause);
};

/// Throws "PATH: cannot ACTION: reason" for an errno: an InputError if another path would have worked.
[[noreturn]] void throw_file_error(const std::filesystem::path& path, std::string_view action, int code);

/// Closes a file descriptor when destroyed.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept;
  Descriptor& operator=(Descriptor&& other) noexcept;
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  [[nodiscard]] int number() const { return number_; }
  [[nodiscard]] bool is_open() const { return number_ >= 0; }
  /// All of it, or else an error that names `path`.
  void write(const std::filesystem::path& path, std::string_view text) const;
  void read_at(const std::filesystem::path& path, std::uint64_t offset, std::span<std::byte> bytes) const;

 private:
  int number_;
};

class InputFile {
 public:
  explicit InputFile(std::filesystem::path path);
  /// Bytes that are already in memory, with a name for messages.
  InputFile(std::filesystem::path name, std::shared_ptr<const std::string> bytes);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::uint64_t size() const { return size_; }
  void read_at(std::uint64_t offset, std::span<std::byte> bytes) const;

 private:
  std::filesystem::path path_;
  Descriptor descriptor_;
  std::shared_ptr<const std::string> bytes_;
  std::uint64_t size_ = 0;
};

/// A file that appears whole or not at all, also behind a link and when two processes write one name: what
/// is written gets that name only at commit(). A pipe, a device or an open descriptor such as /dev/stdout is
/// written in place, and never truncated. Nothing is buffered.
class OutputFile {
 public:
  /// Other processes can open a shared one before its commit, at partial_path().
  enum class Writers : std::uint8_t { kOne, kShared };

  explicit OutputFile(std::filesystem::path path, Writers writers = Writers::kOne);
  /// Joins another process's shared file. That one commits it, after this has synced.
  OutputFile(std::filesystem::path path, const std::filesystem::path& partial_path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  OutputFile(OutputFile&&) = delete;
  OutputFile& operator=(OutputFile&&) = delete;
  ~OutputFile();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// Empty for what is written in place.
  [[nodiscard]] const std::filesystem::path& partial_path() const { return partial_; }
  [[nodiscard]] int descriptor() const { return descriptor_.number(); }
  void write(std::string_view text);
  void write_at(std::uint64_t offset, std::span<const std::byte> bytes);
  /// Returns once what was written is on the disk.
  void sync();
  /// Syncs the file and gives it its name. More may still be written to its end.
  void commit();

 private:
  std::filesystem::path path_;
  std::filesystem::path target_;   ///< Where the links lead. Empty if there is nothing left to name.
  std::filesystem::path partial_;  ///< The name until then, if it has one.
  bool writes_anywhere_ = true;
  Descriptor descriptor_;
};

/// An OutputFile of text, compressed if its name ends in ".gz". Give it large pieces.
class TextFile {
 public:
  explicit TextFile(const std::filesystem::path& path,
                    OutputFile::Writers writers = OutputFile::Writers::kOne);
  TextFile(const TextFile&) = delete;
  TextFile& operator=(const TextFile&) = delete;
  TextFile(TextFile&&) = delete;
  TextFile& operator=(TextFile&&) = delete;
  ~TextFile();

  [[nodiscard]] bool is_compressed() const { return gzip_ != nullptr; }
  [[nodiscard]] OutputFile& stored() { return file_; }
  void write(std::string_view text);
  void commit();

 private:
  OutputFile file_;
  gzFile_s* gzip_ = nullptr;
};

std::string read_whole_file(const std::filesystem::path& path);
void write_whole_file(const std::filesystem::path& path, std::string_view text);

/// Makes a folder whose parent exists, and returns once its name is on the disk.
void make_folder(const std::filesystem::path& path);
/// A path that is not there is no error.
void remove_path(const std::filesystem::path& path);
/// Removes what killed writers of this file have left. Only for one who keeps other writers out.
void remove_partial_files(const std::filesystem::path& path);
/// The path, and each that its links lead to in turn, all with their folders resolved.
std::vector<std::filesystem::path> link_chain(const std::filesystem::path& path);
/// Whether anything has this name, be it a link to nothing.
bool name_is_taken(const std::filesystem::path& path);
bool is_writable(const std::filesystem::path& path);

}  // namespace lyre
