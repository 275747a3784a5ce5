#pragma once

#include <filesystem>
#include <vector>

#include "store/file.hpp"

namespace lyre {

/// Makes a run's folder and keeps other jobs out of it. The system frees the lock when its process ends,
/// however that happens. A folder that was made here and is still empty is removed again.
class FolderLock {
 public:
  /// Throws an InputError that names the holder if the folder is in use.
  explicit FolderLock(const std::filesystem::path& folder);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  FolderLock(FolderLock&&) = delete;
  FolderLock& operator=(FolderLock&&) = delete;
  ~FolderLock();

  /// False on a file system without locks, such as Lustre mounted without `flock`.
  [[nodiscard]] bool is_enforced() const { return enforced_; }

 private:
  void make_missing_folders(const std::filesystem::path& folder);
  bool try_lock();

  std::filesystem::path file_;
  std::vector<std::filesystem::path> made_folders_;  ///< Innermost first.
  Descriptor descriptor_;
  bool enforced_ = true;
};

}  // namespace lyre
