#include "corpus/text/token_pattern.hpp"

#include <fmt/format.h>
#include <unicode/uregex.h>
#include <unicode/utext.h>

#include "corpus/io/scan.hpp"
#include "lyre/error.hpp"

namespace lyre::corpus {

struct TokenPattern::State {
  icu::LocalURegularExpressionPointer expression;
  icu::LocalUTextPointer text;

  UText* hold(std::string_view bytes, UErrorCode& status) {
    text.adoptInstead(
        utext_openUTF8(text.orphan(), bytes.data(), static_cast<std::int64_t>(bytes.size()), &status));
    return text.getAlias();
  }
};

TokenPattern::TokenPattern(const std::string& pattern, bool any_case) : state_(std::make_shared<State>()) {
  UErrorCode status = U_ZERO_ERROR;
  UParseError place{};
  UText* const text = state_->hold(pattern, status);
  state_->expression.adoptInstead(
      uregex_openUText(text, any_case ? UREGEX_CASE_INSENSITIVE : 0, &place, &status));
  if (U_FAILURE(status)) {
    throw InputError(fmt::format("corpus.token_pattern: {} is no regular expression: {} at character {}",
                                 shown(pattern), u_errorName(status), place.offset));
  }
}

void TokenPattern::split(std::string_view text,
                         const std::function<void(std::string_view, std::string_view)>& visit) {
  UErrorCode status = U_ZERO_ERROR;
  URegularExpression* const expression = state_->expression.getAlias();
  uregex_setUText(expression, state_->hold(text, status), &status);
  // The limit counts steps, in ten thousands, so it is the same on any machine.
  uregex_setTimeLimit(expression, static_cast<std::int32_t>(100 + (text.size() / 10)), &status);
  for (std::size_t done = 0; uregex_findNext(expression, &status) != 0;) {
    const auto start = static_cast<std::size_t>(uregex_start64(expression, 0, &status));
    const auto end = static_cast<std::size_t>(uregex_end64(expression, 0, &status));
    if (start == end) continue;
    visit(text.substr(done, start - done), text.substr(start, end - start));
    done = end;
  }
  if (U_FAILURE(status)) {
    throw InputError(fmt::format("corpus.token_pattern backtracks too much on the text {}; simplify it ({})",
                                 shown(text), u_errorName(status)));
  }
}

}  // namespace lyre::corpus
