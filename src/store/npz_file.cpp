// The layouts are those of PKWARE's APPNOTE.TXT (4.3 and 4.5.3) and of numpy.lib.format, version 1.0.

#include "store/npz_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <zlib.h>

#include <algorithm>
#include <bit>

namespace lyre {
namespace {

using Short = std::uint16_t;
using Long = std::uint32_t;
using Wide = std::uint64_t;

constexpr Short kZip64Version = 45;
constexpr Short kSizesFollowData = 1U << 3U;
constexpr Short kFirstDayOf1980 = 0x21;
constexpr Short kZip64Field = 1;
constexpr Long kSeeZip64 = UINT32_MAX;

template <typename... Numbers>
std::string zip_fields(Numbers... numbers) {
  std::string bytes;
  (bytes.append(reinterpret_cast<const char*>(&numbers), sizeof(numbers)), ...);
  return bytes;
}

/// What a member's local header and its entry in the directory have in common.
std::string zip_description(const std::string& name, Long checksum, Short extra_bytes) {
  return zip_fields(kZip64Version, kSizesFollowData, Short{0}, Short{0}, kFirstDayOf1980, checksum, kSeeZip64,
                    kSeeZip64, static_cast<Short>(name.size()), extra_bytes);
}

/// The readers of corpora leave only well-formed UTF-8.
std::vector<char32_t> code_points(std::string_view text) {
  std::vector<char32_t> points;
  for (const char character : text) {
    const auto byte = static_cast<unsigned char>(character);
    const int ones = std::countl_one(byte);
    if (ones == 1 && !points.empty()) {
      points.back() = points.back() << 6U | (byte & 0x3fU);
    } else {
      points.push_back(byte & (0x7fU >> static_cast<unsigned>(ones)));
    }
  }
  return points;
}

}  // namespace

void NpzWriter::emit(std::string_view bytes) {
  constexpr std::size_t kBytesInPiece = std::size_t{1} << 20U;
  position_ += bytes.size();
  buffer_ += bytes;
  if (buffer_.size() < kBytesInPiece) return;
  file_.write(buffer_);
  buffer_.clear();
}

void NpzWriter::put(std::string_view bytes) {
  if (bytes.empty()) return;
  Member& member = members_.back();
  member.checksum = crc32_z(member.checksum, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  member.bytes += bytes.size();
  emit(bytes);
}

void NpzWriter::end_member() {
  if (members_.empty()) return;
  const Member& member = members_.back();
  emit(zip_fields(Long{0x08074b50}, member.checksum, member.bytes, member.bytes));
}

void NpzWriter::begin(const std::string& name, const std::string& type,
                      const std::vector<std::uint64_t>& shape) {
  end_member();
  const Member& member = members_.emplace_back(Member{.name = name + ".npy", .offset = position_});
  emit(zip_fields(Long{0x04034b50}) + zip_description(member.name, 0, 20) + member.name +
       zip_fields(kZip64Field, Short{16}, Wide{0}, Wide{0}));

  constexpr std::string_view kMagicAndVersion("\x93NUMPY\1\0", 8);
  constexpr std::size_t kAlignment = 64;
  std::string header =
      fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({},)}}", type, fmt::join(shape, ", "));
  header.append(kAlignment - ((kMagicAndVersion.size() + sizeof(Short) + header.size()) % kAlignment), ' ');
  header.back() = '\n';
  put(std::string(kMagicAndVersion) + zip_fields(static_cast<Short>(header.size())) + header);
}

void NpzWriter::add_strings(const std::string& name, const StringTable& strings) {
  std::size_t width = 1;
  for (std::size_t at = 0; at < strings.size(); ++at)
    width = std::max(width, code_points(strings[at]).size());
  begin(name, fmt::format("<U{}", width), {strings.size()});
  for (std::size_t at = 0; at < strings.size(); ++at) {
    std::vector<char32_t> points = code_points(strings[at]);
    points.resize(width);
    append(points);
  }
}

void NpzWriter::commit() {
  end_member();
  const Wide directory = position_;
  for (const Member& member : members_) {
    emit(zip_fields(Long{0x02014b50}, kZip64Version) + zip_description(member.name, member.checksum, 28) +
         zip_fields(Short{0}, Short{0}, Short{0}, Long{0}, kSeeZip64) + member.name +
         zip_fields(kZip64Field, Short{24}, member.bytes, member.bytes, member.offset));
  }
  const Wide end = position_;
  const Wide count = members_.size();
  emit(zip_fields(Long{0x06064b50}, Wide{44}, kZip64Version, kZip64Version, Long{0}, Long{0}, count, count,
                  end - directory, directory));
  emit(zip_fields(Long{0x07064b50}, Long{0}, end, Long{1}));
  emit(zip_fields(Long{0x06054b50}, Short{0}, Short{0}, static_cast<Short>(count), static_cast<Short>(count),
                  static_cast<Long>(end - directory), static_cast<Long>(std::min<Wide>(directory, kSeeZip64)),
                  Short{0}));
  file_.write(buffer_);
  file_.commit();
}

}  // namespace lyre
