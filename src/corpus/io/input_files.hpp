#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace lyre::corpus {

struct InputFile {
  std::filesystem::path path;
  std::string name;  ///< Within the folder, or below the part of the glob that has no wildcard.
  std::uint64_t bytes = 0;
};

struct FileList {
  std::vector<InputFile> files;  ///< At least one, by name.
  bool is_collection = false;    ///< From a folder or a glob.
  bool is_pipe = false;
  std::uint64_t hidden = 0;         ///< Files and folders that were passed over.
  std::uint64_t from_training = 0;  ///< Likewise runs, and their files.
};

/// The files that a path stands for. A folder includes those below it.
FileList list_files(const std::filesystem::path& path);

/// A file's name without ".gz" or ".zst".
std::string bare_name(const std::filesystem::path& path);

/// The file of this name in the folder, compressed or not. Empty if there is none.
std::filesystem::path stored_as(const std::filesystem::path& folder, const std::string& name);

}  // namespace lyre::corpus
