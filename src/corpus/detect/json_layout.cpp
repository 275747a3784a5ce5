#include "corpus/detect/json_layout.hpp"

#include <string>

#include "corpus/detect/columns.hpp"
#include "corpus/io/json_scan.hpp"
#include "corpus/io/scan.hpp"

namespace lyre::corpus {
namespace {

bool begins_object(std::string_view text) {
  return text.starts_with('{') && trimmed(text.substr(1)).starts_with('"');
}

}  // namespace

std::optional<WrappedList> find_wrapped_list(std::string_view head, const CorpusOptions& options) {
  const std::string_view object = trimmed(head);
  const std::size_t length = json_value_length(object);
  if (options.as_release_1 || !object.starts_with('{') || (length != 0 && length != object.size()))
    return std::nullopt;
  const std::string text_key = column_key(options.text_column.empty() ? "text" : options.text_column[0]);
  std::optional<WrappedList> found;
  for (std::string_view rest = object.substr(1); skip_json_separators(rest), rest.starts_with('"');) {
    const std::size_t key_length = json_value_length(rest);
    if (key_length == 0) break;
    const std::string_view key = rest.substr(1, key_length - 2);
    rest = trimmed(rest.substr(key_length));
    if (!rest.starts_with(':')) break;
    if (column_key(key) == text_key) return std::nullopt;
    rest = trimmed(rest.substr(1));
    // The head may end before the value does.
    const std::size_t value_length = json_value_length(rest);
    const std::string_view value = value_length == 0 ? rest : rest.substr(0, value_length);
    if (const auto items = json_list_items(value);
        items && trimmed(*items).starts_with('{') && 2 * value.size() > object.size()) {
      found = {key, head.substr(items->begin() - head.begin())};
    }
    rest.remove_prefix(value.size());
  }
  return found;
}

std::optional<std::size_t> json_head_length(std::string_view start, const CorpusOptions& options) {
  // Until then, a list may be only one field of a long first document.
  constexpr std::size_t kSurelyWrapped = 4U << 20U;
  const std::string_view text = trimmed(start);
  if (options.format != "auto" && options.format != "json") return std::nullopt;
  std::optional<std::string_view> items = json_list_items(text);
  if (!items && !begins_object(text)) return std::nullopt;
  if (const std::size_t first = json_value_length(text); first != 0) {
    if (text.find('\n') - first <= 2) return std::nullopt;
    items = text;
  } else if (!items) {
    const std::optional<WrappedList> wrapped = find_wrapped_list(start, options);
    if (!wrapped || start.size() < kSurelyWrapped) return 0;
    items = wrapped->items;
  }
  const std::size_t whole = cut_json_values(*items);
  return whole == 0 ? 0 : static_cast<std::size_t>(items->begin() - start.begin()) + whole;
}

std::string_view json_format_of(std::string_view head, bool named, const CorpusOptions& options) {
  const std::string_view start = trimmed(head);
  if (start.starts_with('[')) {
    const std::string_view items = trimmed(start.substr(1));
    // A line of text may begin with a bracket, and a list on each line is a document's words.
    const std::size_t length = json_value_length(start);
    const bool one_list = length == 0 || length == start.size();
    if (named && !one_list && !begins_object(items) && count_lines(start.substr(0, length)) == 0)
      return "jsonl";
    return named || (!options.as_release_1 && one_list && (begins_object(items) || items.starts_with('"')))
               ? "json"
               : "";
  }
  if (!named && !begins_object(start)) return {};
  if (options.as_release_1) return "jsonl";
  const std::string_view line = trimmed(start.substr(0, start.find('\n')));
  const bool goes_on = line.ends_with('{') || line.ends_with('[') || line.ends_with(',');
  const std::size_t length = json_value_length(line);
  const bool more_on_line = length != 0 && trimmed(line.substr(length)).starts_with('{');
  return goes_on || more_on_line || find_wrapped_list(head, options) ? "json" : "jsonl";
}

}  // namespace lyre::corpus
