#include "corpus/io/encoding.hpp"

#include <fmt/format.h>
#include <unicode/regex.h>
#include <unicode/ucnv.h>
#include <unicode/ucsdet.h>
#include <unicode/unistr.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "corpus/io/scan.hpp"
#include "corpus/io/stream.hpp"
#include "lyre/error.hpp"

namespace lyre::corpus {
namespace {

/// ICU looks at no more.
constexpr std::size_t kJudgedBytes = 8192;
/// Of ICU's confidence, from 0 to 100.
constexpr int kSure = 30;
/// What ICU gives any encoding in which the bytes are valid.
constexpr int kNoise = 10;
/// With less to go by, ICU is often confident and wrong.
constexpr std::size_t kFewestBytes = 48;

struct CharsetMatch {
  std::string name;
  int confidence = 0;
};

/// What ICU takes the bytes for.
CharsetMatch detect_charset(std::string_view bytes) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUCharsetDetectorPointer detector(ucsdet_open(&status));
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the length follows
  ucsdet_setText(detector.getAlias(), bytes.data(),
                 static_cast<std::int32_t>(std::min(bytes.size(), kJudgedBytes)), &status);
  const UCharsetMatch* match = ucsdet_detect(detector.getAlias(), &status);
  if (match == nullptr) return {};
  return {ucsdet_getName(match, &status), ucsdet_getConfidence(match, &status)};
}

icu::UnicodeString read_as(const std::string& encoding, std::string_view bytes) {
  return {bytes.data(), static_cast<std::int32_t>(bytes.size()), encoding.c_str()};
}

std::string_view take_line_with_break(std::string_view& text) {
  const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
  text.remove_prefix(line.size());
  return line;
}

/// ICU names a standard where Windows writes its own wider page.
std::string widened(const std::string& name) {
  if (name == "ISO-8859-1" || name == "windows-1252") return std::string(kWesternCodePage);
  if (name == "ISO-8859-9") return "windows-1254";
  return name == "EUC-KR" ? "windows-949" : name;
}

/// ICU knows no Baltic, Thai, DOS or Mac page, and often takes them and short texts for Western. They then
/// show letters that Western words lack, and signs inside words.
bool is_garbled(const icu::UnicodeString& western, std::ptrdiff_t foreign_bytes) {
  UErrorCode status = U_ZERO_ERROR;
  icu::RegexMatcher garble(u"[þýÞÝÐƒ]|ð(?!Ÿ)|[a-z][¹¿¾¼¶±ŽŠŸÕ‚„‡ˆ]|[³£º¹ì][a-z]|[a-z]{3}³|[¡-ÿ]{4}", western,
                           0, status);
  std::ptrdiff_t found = 0;
  while (garble.find(status) != 0) ++found;
  return 20 * found >= foreign_bytes;
}

/// Empty if ICU is unsure. Where it has no other reading, Windows-1252 is read as in release 1.
std::string code_page_of(std::string_view lines) {
  const auto [match, confidence] = detect_charset(lines);
  std::string name = widened(match);
  const icu::UnicodeString western = read_as(std::string(kWesternCodePage), lines);
  if (name == "UTF-8") return std::string(kWesternCodePage);  // With stray bytes: see append_western.
  if (lines.size() >= kFewestBytes && confidence > kNoise && read_as(name, lines) != western) {
    if (confidence >= kSure) return name;
    if (lines.size() >= 2 * kFewestBytes) return "";
  }
  const auto foreign_bytes = std::ranges::count_if(lines, [](unsigned char c) { return c >= 0x80; });
  return std::string(is_garbled(western, foreign_bytes) ? "" : kWesternCodePage);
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

/// A line with more sound characters than stray bytes keeps them, as the runs of release 1 need.
void append_western(std::string_view line, std::string& out) {
  const auto append = [&](std::string_view bytes) { read_as("windows-1252", bytes).toUTF8String(out); };
  std::ptrdiff_t surplus = 0;
  for (std::size_t at = 0, length = 0; at < line.size(); at += std::max<std::size_t>(length, 1)) {
    length = utf8_length(line.substr(at));
    if (length != 1) surplus += length == 0 ? -1 : 1;
  }
  if (surplus <= 0) return append(line);
  for (std::size_t at = 0, length = 0; at < line.size(); at += std::max<std::size_t>(length, 1)) {
    length = utf8_length(line.substr(at));
    length == 0 ? append(line.substr(at, 1)) : void(out += line.substr(at, length));
  }
}

}  // namespace

bool is_ascii(std::string_view text) {
  unsigned char all = 0;
  for (const char c : text) all |= static_cast<unsigned char>(c);
  return all < 0x80;
}

bool is_utf8(std::string_view text) {
  constexpr std::size_t kStride = 128;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t end = std::min(at + kStride, text.size());
    if (is_ascii(text.substr(at, kStride))) at = end;
    for (std::size_t length = 0; at < end; at += length) {
      length = utf8_length(text.substr(at));
      if (length == 0) return false;
    }
  }
  return true;
}

std::size_t repair_utf8(std::string& text) { return is_utf8(text) ? 0 : CodePage::western()->decode(text); }

std::string wide_encoding(std::string_view start) {
  UErrorCode status = U_ZERO_ERROR;
  const char* mark = ucnv_detectUnicodeSignature(
      // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the length follows
      start.data(), static_cast<std::int32_t>(std::min(start.size(), kJudgedBytes)), nullptr, &status);
  const auto is_wide = [](std::string_view name) {
    return name.starts_with("UTF-16") || name.starts_with("UTF-32");
  };
  if (mark != nullptr && is_wide(mark)) return mark;
  const bool has_zeros = std::ranges::count(start, '\0') > 1;
  if (!has_zeros && start.find("\x1b$") == std::string_view::npos) return {};
  const auto [name, confidence] = detect_charset(start);
  return confidence >= 2 * kSure && (is_wide(name) || name.starts_with("ISO-2022")) ? name : "";
}

std::shared_ptr<CodePage> CodePage::western() {
  auto page = std::make_shared<CodePage>();
  page->name_ = kWesternCodePage;
  return page;
}

void CodePage::settle(std::string_view text) {
  std::string lines;
  while (!text.empty() && lines.size() < kJudgedBytes) {
    const std::string_view line = take_line_with_break(text);
    if (is_utf8(line)) continue;
    // The first foreign byte of a long line must be within what is judged.
    const std::size_t first =
        std::ranges::find_if(line, [](unsigned char c) { return c >= 0x80; }) - line.begin();
    lines += line.substr(first - std::min<std::size_t>(first, 200), kJudgedBytes);
  }
  name_ = code_page_of(lines);
}

void CodePage::learn_from_start(std::string_view text) {
  learn_from(text);
  multibyte_ = name_ && !name_->empty() && Transcoder(*name_).multibyte();
}

void CodePage::learn_from(std::string_view text) {
  const std::scoped_lock lock(mutex_);
  if (!name_ && !is_utf8(text)) settle(text);
}

std::size_t CodePage::decode(std::string& text) {
  if (!multibyte_ && is_utf8(text)) return 0;
  if (const std::scoped_lock lock(mutex_); !name_) settle(first_foreign_text_());
  std::optional<Transcoder> transcoder;
  if (!name_->empty()) transcoder.emplace(*name_);
  std::string decoded;
  decoded.reserve(text.size());
  std::size_t changed = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view line = take_line_with_break(rest);
    if (multibyte_ ? is_ascii(line) : is_utf8(line)) {
      decoded += line;
      continue;
    }
    ++changed;
    if (!transcoder)
      throw ParseError(
          line,
          "this is not UTF-8, and its encoding is not clear: set corpus.encoding, such as to "
          "windows-1250, windows-1251, windows-1252, windows-1257, macintosh, GBK or Shift_JIS, or save "
          "the file as UTF-8");
    if (name_ == kWesternCodePage) {
      append_western(line, decoded);
    } else {
      try {
        transcoder->append(line, decoded);
        if (rest.empty()) transcoder->append({}, decoded);
      } catch (const StreamError& error) {
        throw ParseError(line, error.what());
      }
    }
  }
  text = std::move(decoded);
  return changed;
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

bool Transcoder::multibyte() const { return ucnv_getMaxCharSize(state_->from.getAlias()) > 1; }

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
