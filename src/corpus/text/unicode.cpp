#include "corpus/text/unicode.hpp"

#include <fmt/format.h>
#include <unicode/bytestream.h>
#include <unicode/normalizer2.h>
#include <unicode/ubrk.h>
#include <unicode/uchar.h>
#include <unicode/utext.h>
#include <unicode/utf8.h>

#include "corpus/io/encoding.hpp"
#include "corpus/io/scan.hpp"
#include "lyre/error.hpp"

namespace lyre::corpus {
namespace {

void check_icu(UErrorCode status) {
  if (U_FAILURE(status)) throw Error(fmt::format("ICU failed: {}", u_errorName(status)));
}

std::string in_form(const icu::Normalizer2* (*form)(UErrorCode&), std::string_view text) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* normalizer = form(status);
  check_icu(status);
  std::string result;
  icu::StringByteSink<std::string> sink(&result);
  normalizer->normalizeUTF8(0, {text.data(), static_cast<std::int32_t>(text.size())}, sink, nullptr, status);
  check_icu(status);
  return result;
}

}  // namespace

std::string composed(std::string_view text) {
  return is_ascii(text) ? std::string(text) : in_form(icu::Normalizer2::getNFCInstance, text);
}

std::string normalized(std::string_view text, bool fold_case) {
  if (is_ascii(text)) return fold_case ? ascii_lowercase(text) : std::string(text);
  std::string result = in_form(
      fold_case ? icu::Normalizer2::getNFKCCasefoldInstance : icu::Normalizer2::getNFKCInstance, text);
  // Folding leaves a second dot on the Turkish capital dotted I.
  return replaced(replaced(result, "\u2019", "'"), "i\u0307", "i");
}

WordShape shape_of(std::string_view word) {
  WordShape shape;
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(word.data());
  const auto size = static_cast<std::int32_t>(word.size());
  for (std::int32_t at = 0; at < size; ++shape.characters) {
    UChar32 character = 0;
    U8_NEXT_OR_FFFD(bytes, at, size, character);  // NOLINT: ICU's macro
    shape.has_letter = shape.has_letter || u_isalpha(character) != 0;
    shape.has_ideograph =
        shape.has_ideograph || (character > 0x2fff && u_hasBinaryProperty(character, UCHAR_IDEOGRAPHIC) != 0);
  }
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
