#include "corpus/io/json_scan.hpp"

#include "corpus/io/scan.hpp"

namespace lyre::corpus {

std::size_t json_value_length(std::string_view text) {
  constexpr std::size_t kNone = std::string_view::npos;
  if (text.empty()) return 0;
  if (text[0] != '{' && text[0] != '[' && text[0] != '"') {
    const std::size_t end = text.find_first_of(",]} \t\r\n", 1);
    return end == kNone ? 0 : end;
  }
  std::size_t depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') {
      // An odd number of backslashes escapes a quote.
      do {
        at = text.find('"', at + 1);
        if (at == kNone) return 0;
      } while ((at - text.find_last_not_of('\\', at - 1)) % 2 == 0);
    }
    if (c == '{' || c == '[') ++depth;
    if (c == '}' || c == ']') --depth;
    if (depth == 0) return at + 1;
  }
  return 0;
}

void skip_json_separators(std::string_view& text) {
  while (!text.empty() && (is_blank(text.front()) || text.front() == ',')) text.remove_prefix(1);
}

std::size_t cut_json_values(std::string_view text, std::size_t enough) {
  std::string_view rest = text;
  skip_json_separators(rest);
  std::size_t whole = 0;
  for (std::size_t length = 0;
       whole < enough && !rest.starts_with(']') && (length = json_value_length(rest)) != 0;) {
    rest.remove_prefix(length);
    skip_json_separators(rest);
    if (!rest.empty() && !rest.starts_with(']')) whole = text.size() - rest.size();
  }
  return whole;
}

std::optional<std::string_view> json_list_items(std::string_view text) {
  const std::string_view start = trimmed(text);
  if (!start.starts_with('[') || trimmed(start.substr(1)).substr(0, 1).find_first_of("{[\"") != 0)
    return std::nullopt;
  return text.substr(start.begin() - text.begin() + 1);
}

}  // namespace lyre::corpus
