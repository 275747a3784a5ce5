#include "corpus/io/archive.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>

#include <clocale>
#include <exception>
#include <new>
#include <utility>

#include "corpus/io/byte_source.hpp"
#include "corpus/io/compression.hpp"
#include "corpus/io/encoding.hpp"

namespace lyre::corpus {

/// One pass of libarchive over a file or a stream.
class ArchiveHandle {
 public:
  ArchiveHandle() {
    if (!handle_) throw std::bad_alloc();
  }

  [[nodiscard]] archive* get() const { return handle_.get(); }

  void open(Lookahead bytes) {
    bytes_.emplace(std::move(bytes));
    check(archive_read_open(get(), this, nullptr, supply, nullptr));
  }

  /// Null at the end.
  // NOLINTNEXTLINE(readability-make-member-function-const): the state is libarchive's
  archive_entry* next_entry() {
    // libarchive gives names in the locale's encoding, and drops those that it lacks.
    static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    const locale_t before = uselocale(utf8);
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(get(), &entry);
    if (status == ARCHIVE_OK || status == ARCHIVE_WARN) archive_entry_pathname(entry);
    uselocale(before);
    if (status == ARCHIVE_EOF) return nullptr;
    if (status != ARCHIVE_WARN) check(status);
    return entry;
  }

  // NOLINTNEXTLINE(readability-make-member-function-const): the state is libarchive's
  std::size_t read(std::span<char> into) {
    const la_ssize_t bytes = archive_read_data(get(), into.data(), into.size());
    if (bytes < 0 && archive_read_has_encrypted_entries(get()) > 0)
      throw StreamError("it needs a password; unpack it first");
    check(bytes);
    return static_cast<std::size_t>(bytes);
  }

  /// So that a checksum at the end of a compressed tar is reached.
  void finish() {
    for (std::size_t held = 0; bytes_ && (held = bytes_->peek(1).size()) != 0;) bytes_->take(held);
  }

  [[nodiscard]] std::uint64_t position() const { return bytes_->position(); }

  void check(la_ssize_t status) const {
    if (fault_) std::rethrow_exception(fault_);
    if (status >= 0) return;
    const char* cause = archive_error_string(get());
    throw StreamError(fmt::format("the packed data cannot be read ({}); was the file copied whole?",
                                  cause != nullptr ? cause : "it is damaged"));
  }

 private:
  static la_ssize_t supply(archive* /*handle*/, void* self, const void** buffer) {
    auto& that = *static_cast<ArchiveHandle*>(self);
    try {
      const std::string_view piece = that.bytes_->peek(1);
      that.bytes_->take(piece.size());
      *buffer = piece.data();
      return std::ssize(piece);
    } catch (...) {  // It must not pass through C.
      that.fault_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  std::optional<Lookahead> bytes_;
  std::exception_ptr fault_;
  std::unique_ptr<archive, int (*)(archive*)> handle_{archive_read_new(), archive_read_free};
};

namespace {

class Filtered final : public Stream {
 public:
  explicit Filtered(Lookahead packed) {
    archive_read_support_filter_bzip2(handle_.get());
    archive_read_support_filter_xz(handle_.get());
    archive_read_support_filter_lz4(handle_.get());
    archive_read_support_format_raw(handle_.get());
    archive_read_support_format_empty(handle_.get());
    handle_.open(std::move(packed));
    empty_ = handle_.next_entry() == nullptr;
  }

  std::size_t read(std::span<char> into) override { return empty_ ? 0 : handle_.read(into); }
  [[nodiscard]] std::uint64_t position() const override { return handle_.position(); }

 private:
  ArchiveHandle handle_;
  bool empty_ = false;
};

class MemberStream final : public Stream {
 public:
  MemberStream(std::shared_ptr<ArchiveHandle> handle, std::uint64_t declared)
      : handle_(std::move(handle)), declared_(declared) {}

  std::size_t read(std::span<char> into) override {
    const std::size_t bytes = ended_ ? 0 : handle_->read(into);
    ended_ = bytes == 0;
    position_ += bytes;
    if (position_ > declared_) throw StreamError("it is longer than its archive declares");
    return bytes;
  }
  [[nodiscard]] std::uint64_t position() const override { return position_; }

 private:
  std::shared_ptr<ArchiveHandle> handle_;
  std::uint64_t declared_;
  std::uint64_t position_ = 0;
  bool ended_ = false;
};

}  // namespace

std::unique_ptr<Stream> filtered_by_libarchive(Lookahead packed) {
  return std::make_unique<Filtered>(std::move(packed));
}

bool begins_as_zip(std::string_view start) {
  return start.starts_with("PK\x03\x04") || start.starts_with("PK\x05\x06");
}

bool begins_as_tar(std::string_view start) {
  using std::string_view_literals::operator""sv;
  return start.size() >= 512 &&
         (start.substr(257, 6) == "ustar\0"sv || start.substr(257, 8) == "ustar  \0"sv);
}

std::filesystem::path archive_around(const std::filesystem::path& path) {
  std::filesystem::path holder = path;
  std::error_code failure;
  while (!exists(status(holder, failure)) && failure == std::errc::not_a_directory)
    holder = holder.parent_path();
  return holder == path ? "" : holder;
}

Archive::Archive(std::filesystem::path path) : path_(std::move(path)) {}

void Archive::rewind() {
  auto file = std::make_unique<ByteSource>(path_);
  handle_ = std::make_shared<ArchiveHandle>();
  stored_ = file->size();
  declared_ = 0;
  if (begins_as_zip(file->peek(4))) {
    if (!file->seekable())
      throw StreamError("this is a zip archive that was compressed again; undo that first");
    // Only the list at a zip's end is sure to have the sizes.
    archive_read_support_format_zip_seekable(handle_->get());
  } else if (begins_as_tar(file->peek(512))) {
    archive_read_support_format_tar(handle_->get());
  } else {
    throw StreamError(path_.string() + " is neither a folder nor an archive");
  }
  if (file->seekable()) {
    handle_->check(archive_read_open_filename(handle_->get(), path_.c_str(), 64U << 10U));
  } else {
    handle_->open(Lookahead(std::move(file)));
  }
}

std::optional<Member> Archive::next() {
  while (archive_entry* entry = handle_->next_entry()) {
    if (archive_entry_filetype(entry) == AE_IFDIR) continue;
    const char* stored_name = archive_entry_pathname(entry);
    if (stored_name == nullptr) throw StreamError("the name of a file in it cannot be read");
    Member member{std::filesystem::path(stored_name).lexically_normal().relative_path().string(),
                  static_cast<std::uint64_t>(archive_entry_size(entry)),
                  archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry) != nullptr};
    repair_utf8(member.name);
    check_unpacked_size(member.bytes, stored_);
    check_unpacked_size(declared_ += member.bytes, stored_);
    return member;
  }
  handle_->finish();
  handle_.reset();
  return std::nullopt;
}

std::vector<Member> Archive::members() {
  rewind();
  std::vector<Member> members;
  while (std::optional<Member> member = next()) members.push_back(std::move(*member));
  return members;
}

std::unique_ptr<Stream> Archive::open(std::string_view name) {
  for (bool from_start = false; !from_start;) {
    from_start = !handle_;
    if (from_start) rewind();
    while (const std::optional<Member> member = next()) {
      if (member->name == name) return std::make_unique<MemberStream>(handle_, member->bytes);
    }
  }
  return nullptr;
}

}  // namespace lyre::corpus
