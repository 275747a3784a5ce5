#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "corpus/io/stream.hpp"

/// What libarchive reads. Damage is a StreamError.
namespace lyre::corpus {

/// The member by which a zip is known as a workbook.
inline constexpr std::string_view kWorkbookPart = "xl/workbook.xml";

/// The bytes that bzip2, xz or LZ4 has compressed.
std::unique_ptr<Stream> filtered_by_libarchive(Lookahead packed);

bool begins_as_zip(std::string_view start);
/// It needs the first 512 bytes.
bool begins_as_tar(std::string_view start);

/// The file that a path leads through, as "a.zip/b.txt" does. Empty if there is none.
std::filesystem::path archive_around(const std::filesystem::path& path);

struct Member {
  std::string name;  ///< In UTF-8, with no "./" or "/" in front.
  std::uint64_t bytes = 0;
  bool is_link = false;
};

class ArchiveHandle;

/// A zip or a tar, which may be compressed. It is read forwards only, and nothing is unpacked to disk.
class Archive {
 public:
  explicit Archive(std::filesystem::path path);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// All but the folders, in the order in which they are stored.
  std::vector<Member> members();
  /// Null if there is none of this name. The stream lasts until the next call. A member that lies before the
  /// last one opened costs a pass from the start.
  std::unique_ptr<Stream> open(std::string_view name);

 private:
  void rewind();
  std::optional<Member> next();

  std::filesystem::path path_;
  std::shared_ptr<ArchiveHandle> handle_;
  std::uint64_t stored_ = 0;
  std::uint64_t declared_ = 0;  ///< By the members so far.
};

}  // namespace lyre::corpus
