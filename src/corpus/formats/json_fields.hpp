#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lyre::corpus {

struct JsonField {
  std::string name;     ///< "outer.inner" in a nested object.
  std::string value{};  ///< A list's items have spaces between them.
  bool is_object = false;
  std::size_t values = 0;  ///< In it, nulls too.
  std::size_t strings = 0;
  std::size_t listed_texts = 0;  ///< Strings in it that have a space.
};

/// The fields of a JSON object. Any other value is the field "text". Python's NaN and Infinity are null, and
/// half of a surrogate pair is U+FFFD. Bad input is a ParseError.
void read_json_fields(std::string_view record, std::vector<JsonField>& fields);

}  // namespace lyre::corpus
