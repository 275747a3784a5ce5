#include "corpus/io/encoding.hpp"

#include <fmt/format.h>
#include <unicode/ucnv.h>
#include <unicode/ucsdet.h>
#include <unicode/unistr.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "corpus/io/scan.hpp"
#include "corpus/io/stream.hpp"
#include "lyre/error.hpp"

namespace lyre::corpus {
namespace {

/// ICU looks at no more.
constexpr std::size_t kJudgedBytes = 8192;
/// Of ICU's confidence, from 0 to 100.
constexpr int kSure = 30;
/// With less to go by, ICU is often confident and wrong.
constexpr std::size_t kFewestBytes = 48;

struct Candidate {
  std::string name;
  int confidence = 0;
};

/// What ICU takes the bytes for, likeliest first.
std::vector<Candidate> candidates_for(std::string_view bytes) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUCharsetDetectorPointer detector(ucsdet_open(&status));
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the length follows
  ucsdet_setText(detector.getAlias(), bytes.data(),
                 static_cast<std::int32_t>(std::min(bytes.size(), kJudgedBytes)), &status);
  std::int32_t count = 0;
  const UCharsetMatch** matches = ucsdet_detectAll(detector.getAlias(), &count, &status);
  std::vector<Candidate> candidates;
  candidates.reserve(count);
  for (std::int32_t at = 0; at < count; ++at)
    candidates.push_back({ucsdet_getName(matches[at], &status), ucsdet_getConfidence(matches[at], &status)});
  return candidates;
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

/// The words of the lines that have bytes past ASCII, if those are most of their letters: text in another
/// script, which the Latin letters around it would hide from ICU.
std::string words_of_other_script(std::string_view lines) {
  constexpr std::ptrdiff_t kShortest = 4;  // Shorter ones may be dashes and quotes.
  const auto parts_words = [](unsigned char byte) { return byte < '@'; };
  std::string words;
  for (const auto* at = lines.begin(); at != lines.end();) {
    const auto* end = std::find_if(at, lines.end(), parts_words);
    if (end - at >= kShortest && !is_ascii({at, end})) words.append(at, end) += ' ';
    at = std::find_if_not(end, lines.end(), parts_words);
  }
  const auto foreign =
      static_cast<std::size_t>(std::ranges::count_if(words, [](unsigned char c) { return c >= 0x80; }));
  return foreign >= 6 && 2 * foreign > words.size() ? words : "";
}

/// ICU's answer. If it is unsure, Latin text is Western, as it was in release 1, and other text has no name.
std::string code_page_of(std::string_view lines) {
  const std::string words = words_of_other_script(lines);
  const std::string_view judged = words.empty() ? lines : words;
  Candidate best;
  int western = 0;
  for (const Candidate& candidate : candidates_for(judged)) {
    const std::string name = widened(candidate.name);
    if (name == "UTF-8") return std::string(kWesternCodePage);  // With stray bytes: see append_western.
    if (name == kWesternCodePage) western = std::max(western, candidate.confidence);
    const bool usable = name != kWesternCodePage && !name.starts_with("UTF") && !name.starts_with("IBM42");
    if (usable && best.name.empty()) best = {name, candidate.confidence};
  }
  if (best.confidence >= kSure && best.confidence > western && judged.size() >= kFewestBytes)
    return best.name;
  return std::string(words.empty() ? kWesternCodePage : "");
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
  const auto append = [&](std::string_view bytes) {
    icu::UnicodeString(bytes.data(), static_cast<std::int32_t>(bytes.size()), "windows-1252")
        .toUTF8String(out);
  };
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
  const std::vector<Candidate> candidates = candidates_for(start);
  const bool sure = !candidates.empty() && candidates[0].confidence >= 2 * kSure;
  return sure && (is_wide(candidates[0].name) || candidates[0].name.starts_with("ISO-2022"))
             ? candidates[0].name
             : "";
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
      throw ParseError(line,
                       "this is not UTF-8, and its encoding is not clear: set corpus.encoding, such as to "
                       "windows-1251, GBK or Shift_JIS, or save the file as UTF-8");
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
