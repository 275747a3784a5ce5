#include "corpus/text/unicode.hpp"

#include <fmt/format.h>
#include <unicode/bytestream.h>
#include <unicode/locid.h>
#include <unicode/normalizer2.h>
#include <unicode/ubrk.h>
#include <unicode/uchar.h>
#include <unicode/uniset.h>
#include <unicode/utext.h>
#include <unicode/utf8.h>

#include <array>

#include "corpus/io/encoding.hpp"
#include "corpus/io/scan.hpp"
#include "lyre/error.hpp"

namespace lyre::corpus {
namespace {

void check_icu(UErrorCode status) {
  if (U_FAILURE(status)) throw Error(fmt::format("ICU failed: {}", u_errorName(status)));
}

const icu::Normalizer2& normalizer_of(const icu::Normalizer2* (*form)(UErrorCode&)) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* normalizer = form(status);
  check_icu(status);
  return *normalizer;
}

const icu::Normalizer2& compatibility_form(bool fold_case) {
  return normalizer_of(fold_case ? icu::Normalizer2::getNFKCCasefoldInstance
                                 : icu::Normalizer2::getNFKCInstance);
}

std::string in_form(const icu::Normalizer2& form, std::string_view text) {
  UErrorCode status = U_ZERO_ERROR;
  std::string result;
  icu::StringByteSink<std::string> sink(&result);
  form.normalizeUTF8(0, {text.data(), static_cast<std::int32_t>(text.size())}, sink, nullptr, status);
  check_icu(status);
  return result;
}

template <typename Visit>
void for_each_character(std::string_view text, Visit visit) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  const auto size = static_cast<std::int32_t>(text.size());
  for (std::int32_t at = 0; at < size;) {
    UChar32 character = 0;
    U8_NEXT_OR_FFFD(bytes, at, size, character);  // NOLINT: ICU's macro
    visit(character);
  }
}

void append_character(std::string& text, UChar32 character) {
  std::array<char, U8_MAX_LENGTH> bytes{};
  std::size_t length = 0;
  U8_APPEND_UNSAFE(bytes, length, character);  // NOLINT: ICU's macro
  text.append(bytes.data(), length);
}

constexpr bool is_between(UChar32 character, UChar32 first, UChar32 last) {
  return character >= first && character <= last;
}

/// Such as a soft hyphen or a joiner.
bool is_invisible(UChar32 character) {
  return character >= 0xad && u_hasBinaryProperty(character, UCHAR_DEFAULT_IGNORABLE_CODE_POINT) != 0;
}

/// Vowel points and cantillation of Hebrew and Arabic, and the tatweel that stretches a word.
bool is_optional_mark(UChar32 character) {
  return is_between(character, 0x591, 0x6ed) &&
         (character == 0x640 || u_charType(character) == U_NON_SPACING_MARK);
}

}  // namespace

std::string composed(std::string_view text) {
  return is_ascii(text) ? std::string(text) : in_form(normalizer_of(icu::Normalizer2::getNFCInstance), text);
}

std::string normalized(std::string_view text, bool fold_case) {
  if (is_ascii(text)) return fold_case ? ascii_lowercase(text) : std::string(text);
  const std::string result = in_form(compatibility_form(fold_case), text);
  // Folding leaves a second dot on the Turkish capital dotted I.
  return replaced(replaced(result, "\u2019", "'"), "i\u0307", "i");
}

std::string ready_to_split(std::string_view text) {
  std::string visible;
  visible.reserve(text.size());
  for_each_character(text, [&](UChar32 character) {
    if (character == 0x200b) {
      visible += ' ';
    } else if (is_between(character, U'₀', U'₉')) {
      visible +=
          static_cast<char>('0' + (character - U'₀'));  // As in CO₂. A superscript is more often a footnote.
    } else if (!is_invisible(character)) {
      append_character(visible, character);
    }
  });
  // The Thai and Lao vowel AM, which text from a PDF has in two pieces.
  return replaced(replaced(composed(visible), "\u0e4d\u0e32", "\u0e33"), "\u0ecd\u0eb2", "\u0eb3");
}

std::string normalized_word(std::string_view word, bool fold_case) {
  if (is_ascii(word)) return normalized(word, fold_case);
  static const icu::UnicodeSet may_change = [] {
    icu::UnicodeSet characters(0, 0x10ffff);
    characters.remove(0xe00, 0xeff).remove(0x3131, 0x318e).freeze();
    return characters;
  }();
  std::string result;
  for_each_character(in_form(icu::FilteredNormalizer2(compatibility_form(fold_case), may_change), word),
                     [&](UChar32 character) {
                       const bool is_second_dot = character == 0x307 && result.ends_with('i');
                       if (is_second_dot || is_optional_mark(character) || is_invisible(character)) return;
                       if (character == 0x671) character = 0x627;  // An alef, less the wasla on it.
                       append_character(result, is_between(character, U'‘', U'’') ? U'\'' : character);
                     });
  constexpr std::string_view kSigma = "σ";
  if (fold_case && result.size() > kSigma.size() && result.ends_with(kSigma)) {
    result.replace(result.size() - kSigma.size(), kSigma.size(), "ς");
  }
  return result;
}

bool is_word_space(std::string_view text) {
  bool is_space = true;
  for_each_character(text, [&](UChar32 character) {
    is_space = is_space &&
               (u_isUWhiteSpace(character) != 0 || character == '-' || is_between(character, 0x2010, 0x2011));
  });
  return is_space;
}

std::string as_utf8(char32_t character) {
  std::string text;
  append_character(text,
                   character > 0x10ffff || U_IS_SURROGATE(character) ? ' ' : static_cast<UChar32>(character));
  return text;
}

bool is_language_code(std::string_view code) {
  for (const char* const* known = uloc_getISOLanguages(); *known != nullptr && code.size() == 2; ++known) {
    if (code == *known) return true;
  }
  return code == "tl";  // ICU may know it only as Filipino.
}

std::string language_name(const std::string& code) {
  icu::UnicodeString name;
  std::string text;
  icu::Locale(code.c_str()).getDisplayLanguage(icu::Locale::getEnglish(), name).toUTF8String(text);
  return text;
}

WordShape shape_of(std::string_view word) {
  WordShape shape;
  for_each_character(word, [&](UChar32 character) {
    ++shape.characters;
    shape.has_letter = shape.has_letter || u_isalpha(character) != 0;
    shape.has_ideograph =
        shape.has_ideograph || (character > 0x2fff && u_hasBinaryProperty(character, UCHAR_IDEOGRAPHIC) != 0);
    shape.has_hangul = shape.has_hangul || is_between(character, 0xac00, 0xd7a3);
  });
  return shape;
}

struct WordBreaker::State {
  icu::LocalUBreakIteratorPointer breaks;
  icu::LocalUTextPointer text;
};

WordBreaker::WordBreaker() = default;
WordBreaker::WordBreaker(WordBreaker&&) noexcept = default;
WordBreaker& WordBreaker::operator=(WordBreaker&&) noexcept = default;
WordBreaker::~WordBreaker() = default;

void WordBreaker::split(std::string_view text, const std::function<void(std::string_view, bool)>& visit) {
  UErrorCode status = U_ZERO_ERROR;
  if (!state_) {
    state_ = std::make_unique<State>();
    // The root locale, so that the user's own does not change the words.
    state_->breaks.adoptInstead(ubrk_open(UBRK_WORD, "", nullptr, 0, &status));
  }
  state_->text.adoptInstead(
      utext_openUTF8(state_->text.orphan(), text.data(), static_cast<std::int64_t>(text.size()), &status));
  check_icu(status);
  UBreakIterator* breaks = state_->breaks.getAlias();
  ubrk_setUText(breaks, state_->text.getAlias(), &status);
  check_icu(status);
  for (std::int32_t start = 0, end = 0; (end = ubrk_next(breaks)) != UBRK_DONE; start = end) {
    visit(text.substr(start, end - start), ubrk_getRuleStatus(breaks) >= UBRK_WORD_NONE_LIMIT);
  }
}

}  // namespace lyre::corpus
