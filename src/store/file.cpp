#include "store/file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <optional>
#include <random>
#include <system_error>
#include <utility>

namespace lyre {
namespace {

constexpr mode_t kFileMode = 0666;
constexpr mode_t kFolderMode = 0777;

/// Some network file systems cannot sync a folder, so a failure here is not one of the write.
void sync_parent(const std::filesystem::path& path) {
  const std::filesystem::path parent = path.has_parent_path() ? path.parent_path() : ".";
  const Descriptor folder(::open(parent.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (folder.is_open()) ::fsync(folder.number());
}

/// Calls write(bytes done so far) until it has written them all.
template <typename Write>
void write_fully(const std::filesystem::path& path, std::size_t bytes, Write write) {
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t written = write(done);
    if (written < 0 && errno != EINTR) throw_file_error(path, "write", errno);
    if (written > 0) done += static_cast<std::size_t>(written);
  }
}

constexpr std::string_view kPartialEnding = ".partial";

std::string partial_beginning(const std::filesystem::path& path) {
  constexpr std::size_t kMostBytes = 200;  // A name has 255 at most.
  return fmt::format(".{}.", path.filename().string().substr(0, kMostBytes));
}

/// Random, since processes on two hosts may have one number.
std::filesystem::path partial_name(const std::filesystem::path& path) {
  std::random_device random;
  return path.parent_path() /
         fmt::format("{}{:08x}{:08x}{}", partial_beginning(path), random(), random(), kPartialEnding);
}

/// The descriptor of this process that one of the names stands for, as /dev/stdout does for 1.
std::optional<int> named_descriptor(const std::vector<std::filesystem::path>& names) {
  std::error_code ignored;
  const std::filesystem::path descriptors = std::filesystem::canonical("/proc/self/fd", ignored);
  for (const std::filesystem::path& name : names) {
    const std::string digits = name.filename().string();
    int number = 0;
    if (name.parent_path() == descriptors &&
        std::from_chars(digits.data(), digits.data() + digits.size(), number).ec == std::errc()) {
      return number;
    }
  }
  return std::nullopt;
}

}  // namespace

DamagedFile::DamagedFile(const std::filesystem::path& path, std::string_view cause)
    : InputError(fmt::format("{}: {}", path.string(), cause)) {}

void throw_file_error(const std::filesystem::path& path, std::string_view action, int code) {
  const std::string message =
      fmt::format("{}: cannot {}: {}{}", path.string(), action, code == ENOSPC ? "the disk is full: " : "",
                  std::generic_category().message(code));
  for (const int fault_of_path :
       {ENOENT, EACCES, EPERM, EISDIR, ENOTDIR, EEXIST, EROFS, ENAMETOOLONG, ELOOP}) {
    if (code == fault_of_path) throw InputError(message);
  }
  throw Error(message);
}

Descriptor::Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  std::swap(number_, other.number_);
  return *this;
}

Descriptor::~Descriptor() {
  if (is_open()) ::close(number_);
}

void Descriptor::write(const std::filesystem::path& path, std::string_view text) const {
  write_fully(path, text.size(),
              [&](std::size_t done) { return ::write(number_, &text[done], text.size() - done); });
}

void Descriptor::read_at(const std::filesystem::path& path, std::uint64_t offset,
                         std::span<std::byte> bytes) const {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t got =
        ::pread(number_, &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
    if (got == 0) throw DamagedFile(path, "the file is truncated");
    if (got < 0 && errno != EINTR) throw_file_error(path, "read", errno);
    if (got > 0) done += static_cast<std::size_t>(got);
  }
}

InputFile::InputFile(std::filesystem::path path)
    : path_(std::move(path)), descriptor_(::open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (!descriptor_.is_open() && errno == ENOENT) throw DamagedFile(path_, "the file is missing");
  struct stat status{};
  if (!descriptor_.is_open() || ::fstat(descriptor_.number(), &status) != 0) {
    throw_file_error(path_, "read", errno);
  }
  if (!S_ISREG(status.st_mode)) throw InputError(path_.string() + ": not an ordinary file");
  size_ = static_cast<std::uint64_t>(status.st_size);
}

InputFile::InputFile(std::filesystem::path name, std::shared_ptr<const std::string> bytes)
    : path_(std::move(name)), bytes_(std::move(bytes)), size_(bytes_->size()) {}

void InputFile::read_at(std::uint64_t offset, std::span<std::byte> bytes) const {
  if (bytes_) {
    if (offset > size_ || bytes.size() > size_ - offset) throw DamagedFile(path_, "the file is truncated");
    std::ranges::copy(std::as_bytes(std::span(*bytes_)).subspan(offset, bytes.size()), bytes.begin());
    return;
  }
  descriptor_.read_at(path_, offset, bytes);
}

OutputFile::OutputFile(std::filesystem::path path, const std::filesystem::path& partial_path)
    : path_(std::move(path)), descriptor_(::open(partial_path.c_str(), O_WRONLY | O_CLOEXEC)) {
  if (!descriptor_.is_open()) throw_file_error(path_, "write", errno);
}

OutputFile::OutputFile(std::filesystem::path path, Writers writers) : path_(std::move(path)) {
  const std::vector<std::filesystem::path> names = link_chain(path_);
  struct stat earlier{};
  const bool exists = ::stat(path_.c_str(), &earlier) == 0;
  if (!exists && errno != ENOENT) throw_file_error(path_, "write", errno);

  if (const std::optional<int> shared = named_descriptor(names)) {
    // A copy goes on from where the shell left the file. Opening it anew would start at its beginning.
    writes_anywhere_ = ::lseek(*shared, 0, SEEK_CUR) == 0 && (::fcntl(*shared, F_GETFL) & O_APPEND) == 0;
    descriptor_ = Descriptor(::fcntl(*shared, F_DUPFD_CLOEXEC, 0));
  } else if (exists && !S_ISREG(earlier.st_mode)) {
    descriptor_ = Descriptor(::open(path_.c_str(), O_WRONLY | O_CLOEXEC));
  } else {
    target_ = names.back();
    // A file with no name leaves nothing behind when its process is killed. NFS and Lustre have none.
    if (writers == Writers::kOne && ::access("/proc/self/fd", F_OK) == 0) {
      descriptor_ =
          Descriptor(::open(target_.parent_path().c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, kFileMode));
    }
    if (!descriptor_.is_open()) {
      partial_ = partial_name(target_);
      descriptor_ = Descriptor(::open(partial_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, kFileMode));
    }
    if (exists && descriptor_.is_open()) ::fchmod(descriptor(), earlier.st_mode & kFolderMode);
  }
  if (!descriptor_.is_open()) throw_file_error(path_, "write", errno);
}

OutputFile::~OutputFile() {
  if (!partial_.empty()) ::unlink(partial_.c_str());
}

void OutputFile::write(std::string_view text) { descriptor_.write(path_, text); }

void OutputFile::write_at(std::uint64_t offset, std::span<const std::byte> bytes) {
  if (!writes_anywhere_) {
    throw InputError(path_.string() + ": this kind of output needs a file of its own; name one");
  }
  write_fully(path_, bytes.size(), [&](std::size_t done) {
    return ::pwrite(descriptor(), &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
  });
}

void OutputFile::sync() {
  const bool failed = ::fsync(descriptor()) != 0;
  if (failed && errno != EINVAL) throw_file_error(path_, "write", errno);  // EINVAL: a pipe or a terminal.
}

void OutputFile::commit() {
  sync();
  if (target_.empty()) return;
  if (partial_.empty()) {
    partial_ = partial_name(target_);  // A link cannot replace a file.
    const std::string unnamed = fmt::format("/proc/self/fd/{}", descriptor());
    if (::linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, partial_.c_str(), AT_SYMLINK_FOLLOW) != 0) {
      throw_file_error(path_, "write", errno);
    }
  }
  if (std::rename(partial_.c_str(), target_.c_str()) != 0) throw_file_error(path_, "write", errno);
  partial_.clear();
  sync_parent(std::exchange(target_, {}));
}

TextFile::TextFile(const std::filesystem::path& path, OutputFile::Writers writers) : file_(path, writers) {
  if (path.extension() != ".gz") return;
  constexpr unsigned kBufferBytes = 1U << 18U;
  // Level 1 is several times as fast as the default, for a file about a quarter larger.
  gzip_ = gzdopen(::dup(file_.descriptor()), "wb1");
  if (gzip_ == nullptr) throw_file_error(path, "write", errno);
  gzbuffer(gzip_, kBufferBytes);
}

TextFile::~TextFile() {
  if (gzip_ != nullptr) gzclose(gzip_);
}

void TextFile::write(std::string_view text) {
  if (gzip_ == nullptr) {
    file_.write(text);
  } else if (gzfwrite(text.data(), 1, text.size(), gzip_) != text.size()) {
    throw_file_error(file_.path(), "write", errno);
  }
}

void TextFile::commit() {
  if (gzip_ != nullptr && gzclose(std::exchange(gzip_, nullptr)) != Z_OK) {
    throw_file_error(file_.path(), "write", errno);
  }
  file_.commit();
}

std::string read_whole_file(const std::filesystem::path& path) {
  const InputFile file(path);
  std::string text(file.size(), '\0');
  file.read_at(0, std::as_writable_bytes(std::span(text)));
  return text;
}

void write_whole_file(const std::filesystem::path& path, std::string_view text) {
  OutputFile file(path);
  file.write(text);
  file.commit();
}

void make_folder(const std::filesystem::path& path) {
  if (::mkdir(path.c_str(), kFolderMode) != 0) {
    const int code = errno;
    std::error_code ignored;
    if (!std::filesystem::is_directory(path, ignored)) throw_file_error(path, "make the folder", code);
  }
  sync_parent(path);
}

void remove_path(const std::filesystem::path& path) {
  if (std::remove(path.c_str()) != 0 && errno != ENOENT) throw_file_error(path, "remove", errno);
}

void remove_partial_files(const std::filesystem::path& path) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(path.parent_path(), ignored)) {
    const std::string name = entry.path().filename().string();
    if (name.starts_with(partial_beginning(path)) && name.ends_with(kPartialEnding)) {
      ::unlink(entry.path().c_str());
    }
  }
}

std::vector<std::filesystem::path> link_chain(const std::filesystem::path& path) {
  namespace fs = std::filesystem;
  constexpr std::size_t kMostLinks = 40;  // As in Linux.
  std::vector<fs::path> names;
  std::error_code no_link;
  for (fs::path next = fs::absolute(path); !no_link && names.size() <= kMostLinks;) {
    std::error_code failure;
    const fs::path folder = fs::weakly_canonical(next.parent_path(), failure);
    names.push_back(failure ? next : folder / next.filename());
    next = names.back().parent_path() / fs::read_symlink(names.back(), no_link);
  }
  return names;
}

bool name_is_taken(const std::filesystem::path& path) {
  struct stat status{};
  return ::lstat(path.c_str(), &status) == 0;
}

bool is_writable(const std::filesystem::path& path) { return ::access(path.c_str(), W_OK) == 0; }

}  // namespace lyre
