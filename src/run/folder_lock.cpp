#include "run/folder_lock.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <fstream>
#include <string>
#include <thread>

#include "store/run_folder.hpp"

namespace lyre {
namespace {

// The ranks of a job that was just killed may take a moment to go.
constexpr std::chrono::milliseconds kLockPatience{3000};
constexpr std::chrono::milliseconds kLockRetry{25};

std::string this_process() {
  std::array<char, 256> host{};
  ::gethostname(host.data(), host.size() - 1);
  std::string text = fmt::format("process {} on {}", ::getpid(), host.data());
  if (const char* job = std::getenv("SLURM_JOB_ID")) text += fmt::format(", Slurm job {}", job);
  return text + '\n';
}

}  // namespace

FolderLock::FolderLock(const std::filesystem::path& folder) : file_(RunFolder(folder).lock()) {
  const auto deadline = std::chrono::steady_clock::now() + kLockPatience;
  for (make_missing_folders(folder); !try_lock(); make_missing_folders(folder)) {
    if (std::chrono::steady_clock::now() > deadline) {
      std::string holder;
      std::getline(std::ifstream(file_), holder);
      throw InputError(fmt::format("{}: in use by another job ({}); wait for it, or choose another output",
                                   folder.string(), holder.empty() ? "unnamed" : holder));
    }
    std::this_thread::sleep_for(kLockRetry);
  }
  // Only a courtesy to the next job: a full disk is reported by the first write that matters.
  const std::string holder = this_process();
  [[maybe_unused]] const bool named = ::ftruncate(descriptor_.number(), 0) == 0 &&
                                      ::write(descriptor_.number(), holder.data(), holder.size()) > 0;
  if (!enforced_) return;
  for (const std::filesystem::path& file : RunFolder(folder).files()) remove_partial_files(file);
}

FolderLock::~FolderLock() {
  ::unlink(file_.c_str());
  descriptor_ = Descriptor();
  for (const std::filesystem::path& folder : made_folders_) ::rmdir(folder.c_str());
}

void FolderLock::make_missing_folders(const std::filesystem::path& folder) {
  if (folder.empty() || name_is_taken(folder)) return;
  make_missing_folders(folder.parent_path());
  make_folder(folder);
  made_folders_.insert(made_folders_.begin(), folder);
}

bool FolderLock::try_lock() {
  constexpr mode_t kMode = 0666;
  descriptor_ = Descriptor(::open(file_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, kMode));
  if (!descriptor_.is_open()) throw_file_error(file_.parent_path(), "write in the output folder", errno);
  if (::flock(descriptor_.number(), LOCK_EX | LOCK_NB) != 0) {
    if (errno == EWOULDBLOCK || errno == EINTR) return false;
    enforced_ = false;
    return true;
  }
  // The last holder removes the file as it leaves, and a lock on a removed file keeps nobody out.
  struct stat locked{};
  struct stat named{};
  return ::fstat(descriptor_.number(), &locked) == 0 && ::stat(file_.c_str(), &named) == 0 &&
         locked.st_ino == named.st_ino;
}

}  // namespace lyre
