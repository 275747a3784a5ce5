// JSON Lines, and JSON in any layout: a list, a list inside one object, or objects in a row.
#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "corpus/detect/columns.hpp"
#include "corpus/detect/json_layout.hpp"
#include "corpus/detect/source.hpp"
#include "corpus/formats/json_fields.hpp"
#include "corpus/formats/table.hpp"
#include "corpus/io/json_scan.hpp"
#include "corpus/limits.hpp"

namespace lyre::corpus {
namespace {

constexpr std::size_t kSampledJsonBytes = 256U << 10U;

/// Takes the next record off `text`. It is empty at the end.
using TakeRecord = std::string_view (*)(std::string_view& text, Tally& tally);

std::string_view take_json_line(std::string_view& text, Tally& tally) {
  for (; !text.empty(); ++tally.skipped_lines) {
    const std::string_view line = trimmed(take_line(text));
    if (line.empty()) continue;
    const bool lists_objects = line[0] == '[' && trimmed(line.substr(1)).starts_with('{');
    if (line[0] == '{' || line[0] == '"' || (line[0] == '[' && !lists_objects)) return line;
    throw ParseError(line, fmt::format("expected one JSON object on each line, but found {}{}", shown(line),
                                       lists_objects ? "; for a list, set corpus.format=json" : ""));
  }
  return {};
}

/// Stops at the end of the list, and at a value that is cut off.
std::string_view take_json_value(std::string_view& text, Tally& /*tally*/) {
  skip_json_separators(text);
  const std::string_view value = text.substr(0, text.starts_with(']') ? 0 : json_value_length(text));
  text.remove_prefix(value.size());
  return value;
}

struct RecordReader {
  TakeRecord take;
  std::vector<Column> columns;
  ColumnRoles roles;

  void operator()(std::string_view text, Sink& sink) const {
    std::vector<JsonField> fields;
    for (std::string_view record; !(record = take(text, sink.tally)).empty();) {
      read_json_fields(record, fields);
      const auto value_of = [&](std::size_t column) { return find(fields, columns[column].name, record); };
      sink.add_label(roles.id ? value_of(*roles.id).value_or("") : "");
      for (const std::size_t column : roles.metadata) sink.add_label(value_of(column).value_or(""));
      bool has_text = false;
      for (const std::size_t column : roles.text) {
        const std::optional<std::string_view> value = value_of(column);
        sink.add_text(value.value_or(""));
        has_text = has_text || value;
      }
      sink.tally.missing_texts += has_text ? 0 : 1;
      sink.end_document();
    }
  }

  static std::optional<std::string_view> find(const std::vector<JsonField>& fields, const std::string& name,
                                              std::string_view record) {
    const auto found = std::ranges::find(fields, name, &JsonField::name);
    if (found == fields.end()) return std::nullopt;
    if (found->is_object) throw ParseError(record, fmt::format("{} holds an object, not text", shown(name)));
    if (std::ranges::count(fields, name, &JsonField::name) > 1)
      throw ParseError(record, fmt::format("the key {} is given twice", shown(name)));
    return found->value;
  }
};

/// Whether a lone object is a whole table: by columns or by rows, as pandas writes one unless told otherwise.
/// Or it has a text under each id, if nothing else is to be read.
bool holds_many_documents(const std::vector<JsonField>& fields, const Source& source) {
  const bool alone = source.files.size() == 1 && source.options.text_column.empty() &&
                     source.options.run_text_columns.empty();
  if (alone && fields.size() > 2 && std::ranges::all_of(fields, &JsonField::strings)) return true;
  const auto is_part = [](const JsonField& field) {
    return field.is_object || field.name.find('.') != std::string::npos;
  };
  return (fields.size() > 2 && std::ranges::all_of(fields, is_part)) ||
         std::ranges::any_of(fields, [](const JsonField& field) {
           return field.listed_texts > 1 && std::ranges::count(field.name, '.') == 0;
         });
}

/// Whether records are the rows of a table that has no header: lists of one length, and not of words alone.
class UnnamedRows {
 public:
  void add(std::string_view record, const std::vector<JsonField>& fields) {
    const bool is_list = record.starts_with('[');
    widths_.insert(is_list ? fields[0].values : 0);
    has_cells_ =
        has_cells_ || (is_list && (fields[0].listed_texts != 0 || fields[0].strings != fields[0].values));
  }
  [[nodiscard]] bool found() const { return has_cells_ && widths_.size() == 1 && *widths_.begin() > 1; }

 private:
  std::set<std::size_t> widths_;
  bool has_cells_ = false;
};

Parser open_records(std::string_view head, TakeRecord take, bool in_list, const Source& source) {
  const CorpusOptions& options = source.options;
  Dictionary names;
  std::vector<Column> columns;
  std::vector<JsonField> fields;
  std::size_t records = 0;
  UnnamedRows rows;
  Tally ignored;
  for (std::string_view rest = head, record;
       head.size() - rest.size() < kSampledJsonBytes && !(record = take(rest, ignored)).empty(); ++records) {
    read_json_fields(record, fields);
    rows.add(record, fields);
    for (const JsonField& field : fields) {
      const WordId column = names.add(field.name);
      if (column == columns.size()) columns.push_back({field.name});
      if (field.strings != 0 && !field.is_object) columns[column].text_bytes += field.value.size();
    }
  }
  const bool has_text =
      names.find("text") != kNoWord && std::ranges::none_of(fields, [](const JsonField& field) {
        return field.name == "text" && (field.is_object || field.listed_texts > 1);
      });
  if (records == 1 && !in_list && !has_text && holds_many_documents(fields, source) &&
      options.format == "auto" && !options.as_release_1) {
    throw ParseError(head,
                     "this one object seems to hold many documents: save an object for each, as pandas does "
                     "with to_json(orient='records'), or if it is one document, set corpus.format=json");
  }
  if (records > 1 && rows.found() && options.format == "auto" && !options.as_release_1) {
    throw ParseError(
        head, fmt::format("these lists seem to be rows whose columns have no names: save an object for each, "
                          "as pandas does "
                          "with to_json(orient='records'), or if all of a list is text, set corpus.format={}",
                          in_list ? "json" : "jsonl"));
  }
  if (records == 0) return {[](std::string_view, Sink&) {}};
  const ColumnRoles roles = choose_columns(columns, options, head);
  return {
      .parse = RecordReader{take, columns, roles}, .notes = {roles.note}, .text_columns = roles.text_names};
}

/// What may follow the last record: nothing, a bracket, or a bracket and the rest of an object.
enum class JsonEnding : std::uint8_t { kNothing, kList, kWrappedList };

void check_json_ending(std::string_view text, JsonEnding ending) {
  for (Tally ignored; !take_json_value(text, ignored).empty();) {
  }
  std::vector<JsonField> fields;
  if (!text.empty() && !text.starts_with(']')) read_json_fields(text, fields);
  if (ending != JsonEnding::kNothing) {
    if (text.empty()) throw ParseError(text, "the JSON list is never closed; is the file cut off?");
    text.remove_prefix(1);
  }
  text = trimmed(text);
  if (ending == JsonEnding::kWrappedList) {
    const std::string object = '{' + std::string(text);
    if (json_value_length(object) == object.size()) return;
    throw ParseError(text, "the JSON object that holds the list does not end with the file");
  }
  if (!text.empty())
    throw ParseError(text, fmt::format("expected the end of the JSON, but found {}", shown(text)));
}

}  // namespace

Parser open_jsonl(std::string_view head, const Source& source) {
  return trimmed(head).empty() ? open_blank_table() : open_records(head, take_json_line, false, source);
}

Parser open_json(std::string_view head, const Source& source) {
  if (trimmed(head).empty()) return open_blank_table();
  const std::optional<WrappedList> wrapped = find_wrapped_list(head, source.options);
  JsonEnding ending = wrapped ? JsonEnding::kWrappedList : JsonEnding::kNothing;
  std::string_view items = wrapped ? wrapped->items : head;
  if (trimmed(head).starts_with('[')) {
    ending = JsonEnding::kList;
    items = head.substr(head.find('[') + 1);
  }
  Parser parser = open_records(items, take_json_value, ending != JsonEnding::kNothing, source);
  if (parser.text_columns.empty() && !trimmed(items).starts_with(']')) {
    std::vector<JsonField> fields;
    if (!trimmed(items).empty()) read_json_fields(trimmed(items), fields);
    throw ParseError(items, "the JSON has no whole document; is the file cut off?");
  }
  if (wrapped) parser.notes.push_back(fmt::format("The documents are the items of {}", shown(wrapped->key)));
  parser.header_end = '[';
  parser.header_lines = std::count(head.begin(), items.begin(), '[');
  parser.cutter = {[](std::string_view text, std::size_t enough, bool /*complete*/) {
    return cut_json_values(text, enough);
  }};
  parser.check_end = [ending](std::string_view text) { check_json_ending(text, ending); };
  return parser;
}

}  // namespace lyre::corpus
