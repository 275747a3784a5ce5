#include "corpus/io/encoding.hpp"

#include <fmt/format.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>
#include <unicode/utf8.h>

#include <array>
#include <cstdint>

#include "corpus/io/byte_source.hpp"
#include "corpus/io/scan.hpp"
#include "lyre/error.hpp"

namespace lyre::corpus {
namespace {

const std::string& from_windows_1252(char byte) {
  static const std::array<std::string, 256> table = [] {
    std::array<std::string, 256> characters;
    for (std::size_t code = 0; code < characters.size(); ++code) {
      const char one = static_cast<char>(code);
      icu::UnicodeString(&one, 1, "windows-1252").toUTF8String(characters[code]);
    }
    return characters;
  }();
  return table[static_cast<unsigned char>(byte)];
}

/// The length of the character that `text` begins with, or 0 if that is not UTF-8.
std::size_t utf8_length(std::string_view text) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  const auto size = static_cast<std::int32_t>(std::min<std::size_t>(text.size(), 4));
  std::int32_t length = 0;
  UChar32 character = 0;
  U8_NEXT(bytes, length, size, character);  // NOLINT: ICU's macro
  return character < 0 ? 0 : length;
}

/// Returns whether the line needed repair.
bool append_repaired(std::string_view line, std::string& out) {
  std::size_t valid = 0;
  std::size_t invalid = 0;
  for (std::size_t at = is_ascii(line) ? line.size() : 0; at < line.size();) {
    const std::size_t length = utf8_length(line.substr(at));
    invalid += length == 0 ? 1 : 0;
    valid += length > 1 ? 1 : 0;
    at += std::max<std::size_t>(length, 1);
  }
  if (invalid == 0) {
    out += line;
    return false;
  }
  // Some pairs of Windows-1252, such as a sharp s before a closing quote, are valid UTF-8 by chance.
  const bool mostly_utf8 = valid > invalid;
  for (std::size_t at = 0; at < line.size();) {
    const std::size_t length = mostly_utf8 ? utf8_length(line.substr(at)) : 0;
    out += length == 0 ? std::string_view(from_windows_1252(line[at])) : line.substr(at, length);
    at += std::max<std::size_t>(length, 1);
  }
  return true;
}

}  // namespace

bool is_ascii(std::string_view text) {
  unsigned char all = 0;
  for (const char c : text) all |= static_cast<unsigned char>(c);
  return all < 0x80;
}

std::size_t repair_utf8(std::string& text) {
  if (is_ascii(text)) return 0;
  std::string repaired;
  repaired.reserve(text.size());
  std::size_t lines = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const std::size_t length = std::min(rest.find('\n'), rest.size() - 1) + 1;
    lines += append_repaired(rest.substr(0, length), repaired) ? 1 : 0;
    rest.remove_prefix(length);
  }
  if (lines != 0) text = std::move(repaired);
  return lines;
}

std::string_view wide_encoding(std::string_view start) {
  using std::string_view_literals::operator""sv;
  if (start.starts_with("\xff\xfe\0\0"sv)) return "UTF-32LE";
  if (start.starts_with("\0\0\xfe\xff"sv)) return "UTF-32BE";
  if (start.starts_with("\xff\xfe")) return "UTF-16LE";
  if (start.starts_with("\xfe\xff")) return "UTF-16BE";
  // With no mark, the high bytes of ASCII characters give it away.
  std::array<std::size_t, 2> zeros{};
  start = start.substr(0, 512);
  for (std::size_t at = 0; at < start.size(); ++at) zeros[at % 2] += start[at] == '\0' ? 1 : 0;
  if (zeros[1] > start.size() / 4 && zeros[0] * 16 < zeros[1]) return "UTF-16LE";
  if (zeros[0] > start.size() / 4 && zeros[1] * 16 < zeros[0]) return "UTF-16BE";
  return {};
}

struct Transcoder::State {
  std::string name;
  icu::LocalUConverterPointer from;
  icu::LocalUConverterPointer to;
  std::array<UChar, 1024> pivot{};
  UChar* pivot_source = pivot.data();
  UChar* pivot_target = pivot.data();
};

Transcoder::Transcoder(const std::string& encoding) : state_(std::make_unique<State>()) {
  UErrorCode status = U_ZERO_ERROR;
  state_->name = encoding;
  state_->from.adoptInstead(ucnv_open(encoding.c_str(), &status));
  state_->to.adoptInstead(ucnv_open("UTF-8", &status));
  ucnv_setToUCallBack(state_->from.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
  if (U_FAILURE(status)) {
    throw InputError(
        fmt::format("corpus.encoding: {} is no known encoding, such as UTF-8 or Shift_JIS", shown(encoding)));
  }
}

Transcoder::~Transcoder() = default;

void Transcoder::append(std::string_view bytes, std::string& text) {
  const char* source = bytes.empty() ? "" : bytes.data();
  const char* source_end = source + bytes.size();
  std::array<char, 16384> piece{};
  UErrorCode status = U_BUFFER_OVERFLOW_ERROR;
  while (status == U_BUFFER_OVERFLOW_ERROR) {
    status = U_ZERO_ERROR;
    char* target = piece.data();
    ucnv_convertEx(state_->to.getAlias(), state_->from.getAlias(), &target, piece.data() + piece.size(),
                   &source, source_end, state_->pivot.data(), &state_->pivot_source, &state_->pivot_target,
                   state_->pivot.data() + state_->pivot.size(), 0, bytes.empty() ? 1 : 0, &status);
    text.append(piece.data(), target);
  }
  if (U_FAILURE(status)) {
    throw StreamError(
        fmt::format("the text is cut off or is not valid {}; see corpus.encoding", state_->name));
  }
}

}  // namespace lyre::corpus
