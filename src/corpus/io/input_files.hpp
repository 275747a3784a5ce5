#pragma once

#include <cstdint>
#include <filesystem>
#include <set>
#include <string>
#include <vector>

namespace lyre::corpus {

struct InputFile {
  std::filesystem::path path;
  std::string name;  ///< Within the folder, or below the part of the glob that has no wildcard.
  std::uint64_t bytes = 0;
};

struct FileList {
  std::vector<InputFile> files;  ///< At least one; by name, but an archive's are in its own order.
  bool is_collection = false;    ///< From a folder or a glob.
  bool is_pipe = false;
  std::string within{};                       ///< What the path names inside its one file, an archive.
  std::uint64_t hidden = 0;                   ///< Files and folders that were passed over.
  std::uint64_t from_training = 0;            ///< Likewise runs, and their files.
  std::set<std::filesystem::path> members{};  ///< Of the archives, chosen or not.
};

/// The files that a path stands for. A folder includes those below it.
FileList list_files(const std::filesystem::path& path);

/// Whether a new file would be among those of a folder or a glob.
bool would_list(const std::filesystem::path& path, const std::filesystem::path& file);

/// Puts the members of each zip and tar in its place. A workbook stays as it is.
void look_into_archives(FileList& list);

/// A file's name without an ending such as ".gz".
std::string bare_name(const std::filesystem::path& path);
/// That name's own ending, such as ".csv", in lower case.
std::string ending_of(const std::filesystem::path& path);

/// The file of this name in the folder, compressed or not, on disk or `among` archives' members. Empty if
/// there is none.
std::filesystem::path stored_as(const std::filesystem::path& folder, const std::string& name,
                                const std::set<std::filesystem::path>& among);

}  // namespace lyre::corpus
