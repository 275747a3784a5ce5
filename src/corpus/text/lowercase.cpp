#include "corpus/text/lowercase.hpp"

#include <unicode/bytestream.h>
#include <unicode/casemap.h>

#include "lyre/error.hpp"

namespace lyre::corpus {

std::string lowercased(std::string_view text) {
  UErrorCode status = U_ZERO_ERROR;
  std::string result;
  icu::StringByteSink<std::string> sink(&result);
  icu::CaseMap::utf8ToLower("", 0, {text.data(), static_cast<std::int32_t>(text.size())}, sink, nullptr,
                            status);
  if (U_FAILURE(status)) throw Error(std::string("ICU failed: ") + u_errorName(status));
  return result;
}

}  // namespace lyre::corpus
