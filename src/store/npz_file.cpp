#include "store/npz_file.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <new>

#include "lyre/error.hpp"

namespace lyre {
namespace {

/// As numpy.lib.format describes version 1.0.
std::string npy_header(const std::string& type, const std::vector<std::uint64_t>& shape) {
  constexpr std::string_view kMagicAndVersion("\x93NUMPY\1\0", 8);
  constexpr std::size_t kAlignment = 64;
  std::string text =
      fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({},)}}", type, fmt::join(shape, ", "));
  text.append(kAlignment - ((kMagicAndVersion.size() + sizeof(std::uint16_t) + text.size()) % kAlignment),
              ' ');
  text.back() = '\n';
  return std::string(kMagicAndVersion) + static_cast<char>(text.size() % 256) +
         static_cast<char>(text.size() / 256) + text;
}

icu::UnicodeString unicode_of(std::string_view text) {
  return icu::UnicodeString::fromUTF8({text.data(), static_cast<std::int32_t>(text.size())});
}

}  // namespace

NpzWriter::NpzWriter(const std::filesystem::path& path)
    : file_(path), zip_(archive_write_new(), archive_write_free) {
  if (!zip_) throw std::bad_alloc();
  const auto write = [](archive*, void* client, const void* bytes, std::size_t size) -> la_ssize_t {
    auto& self = *static_cast<NpzWriter*>(client);
    try {
      self.file_.write({static_cast<const char*>(bytes), size});
      return static_cast<la_ssize_t>(size);
    } catch (...) {
      self.write_failure_ = std::current_exception();
      return -1;
    }
  };
  constexpr int kBytesInPiece = 1 << 20;
  check(archive_write_set_format_zip(zip_.get()) == ARCHIVE_OK &&
        archive_write_set_options(zip_.get(), "zip:compression=store,zip:zip64") == ARCHIVE_OK &&
        archive_write_set_bytes_per_block(zip_.get(), kBytesInPiece) == ARCHIVE_OK &&
        archive_write_set_bytes_in_last_block(zip_.get(), 1) == ARCHIVE_OK &&
        archive_write_open(zip_.get(), this, nullptr, write, nullptr) == ARCHIVE_OK);
}

// Or else an archive that was cut short would be given a proper end.
NpzWriter::~NpzWriter() { archive_write_fail(zip_.get()); }

void NpzWriter::check(bool succeeded) const {
  if (write_failure_) std::rethrow_exception(write_failure_);
  if (succeeded) return;
  const char* const cause = archive_error_string(zip_.get());
  throw Error(
      fmt::format("cannot write the .npz file: {}", cause != nullptr ? cause : "an array is too long"));
}

void NpzWriter::put(std::string_view bytes) {
  // libarchive takes under 2 GiB at a time.
  while (!bytes.empty()) {
    const la_ssize_t written = archive_write_data(zip_.get(), bytes.data(), bytes.size());
    check(written > 0);
    bytes.remove_prefix(written);
  }
}

void NpzWriter::begin(const std::string& name, const std::string& type,
                      const std::vector<std::uint64_t>& shape) {
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                       archive_entry_free);
  if (!entry) throw std::bad_alloc();
  archive_entry_set_pathname(entry.get(), (name + ".npy").c_str());
  archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
  check(archive_write_header(zip_.get(), entry.get()) == ARCHIVE_OK);
  put(npy_header(type, shape));
}

void NpzWriter::add_strings(const std::string& name, const StringTable& strings) {
  std::int32_t width = 1;
  for (std::size_t at = 0; at < strings.size(); ++at) {
    width = std::max(width, unicode_of(strings[at]).countChar32());
  }
  begin(name, fmt::format("<U{}", width), {strings.size()});
  for (std::size_t at = 0; at < strings.size(); ++at) {
    std::vector<UChar32> points(width);
    UErrorCode status = U_ZERO_ERROR;
    unicode_of(strings[at]).toUTF32(points.data(), width, status);
    append(points);
  }
}

void NpzWriter::commit() {
  check(archive_write_close(zip_.get()) == ARCHIVE_OK);
  file_.commit();
}

}  // namespace lyre
