#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "corpus/detect/columns.hpp"
#include "corpus/detect/source.hpp"
#include "corpus/formats/parser.hpp"
#include "corpus/limits.hpp"

namespace lyre::corpus {
namespace {

struct JsonField {
  std::string name;
  std::string value{};  ///< A list's items have spaces between them.
  bool is_string = false;
  bool is_object = false;
};

/// Collects the fields of one object without building a tree. Those of a nested object are named
/// "outer.inner".
class FieldCollector {
 public:
  using Json = nlohmann::json;

  /// The result lasts until the next call.
  const std::vector<JsonField>& fields_of(std::string_view line) {
    line_ = line;
    fields_.clear();
    open_.clear();
    if (!line.starts_with('{')) {
      throw ParseError(line, fmt::format("expected one JSON object on each line, but found {}", shown(line)));
    }
    Json::sax_parse(line.begin(), line.end(), this);
    return fields_;
  }

  // What the parser calls.
  static bool null() { return true; }
  static bool binary(Json::binary_t& /*value*/) { return true; }
  bool boolean(bool value) { return add(value ? "true" : "false", false); }
  bool number_integer(std::int64_t value) { return add(std::to_string(value), false); }
  bool number_unsigned(std::uint64_t value) { return add(std::to_string(value), false); }
  bool number_float(double /*value*/, const std::string& written) { return add(written, false); }
  bool string(std::string& value) { return add(value, true); }
  bool start_array(std::size_t /*size*/) { return open(false); }
  bool end_array() { return close(); }
  bool end_object() { return close(); }
  bool start_object(std::size_t /*size*/) {
    if (!open_.empty()) fields_[open_.back().field].is_object = true;
    return open(true);
  }
  bool key(std::string& name) {
    Level& level = open_.back();
    if (level.in_list) return true;
    if (fields_.size() == kMaxColumns)
      throw ParseError(line_, fmt::format("more keys than the limit of {}", kMaxColumns));
    level.field = fields_.size();
    // Only the start of a long outer name is repeated, or many keys could square the line's size.
    fields_.push_back(
        {open_.size() == 1 ? name : fields_[open_[open_.size() - 2].field].name.substr(0, 200) + '.' + name});
    return true;
  }
  bool parse_error(std::size_t position, const std::string& /*token*/, const Json::exception& error) {
    std::string_view cause = error.what();
    if (const std::size_t dash = cause.find(" - "); dash != std::string_view::npos)
      cause.remove_prefix(dash + 3);
    throw ParseError(line_,
                     fmt::format("not valid JSON at byte {} of the line: {}", position,
                                 cause.substr(0, std::min<std::size_t>(cause.find("; last read"), 200))));
  }

 private:
  struct Level {
    std::size_t field = 0;  ///< That values go to.
    bool in_list = false;
  };

  bool open(bool object) {
    if (open_.size() == kMaxJsonDepth) {
      throw ParseError(line_, fmt::format("nested deeper than the limit of {} levels", kMaxJsonDepth));
    }
    const Level outer = open_.empty() ? Level() : open_.back();
    open_.push_back({outer.field, outer.in_list || !object});
    return true;
  }
  bool close() {
    open_.pop_back();
    return true;
  }
  bool add(const std::string& value, bool is_string) {
    JsonField& field = fields_[open_.back().field];
    field.value.append(field.value.empty() ? "" : " ").append(value);
    field.is_string = field.is_string || is_string;
    return true;
  }

  std::string_view line_;
  std::vector<JsonField> fields_;
  std::vector<Level> open_;
};

template <typename Visit>
std::uint64_t for_each_object(std::string_view text, Visit visit) {
  FieldCollector collector;
  std::uint64_t blank_lines = 0;
  while (!text.empty()) {
    std::string_view line = trimmed(take_line(text));
    if (line.empty()) {
      ++blank_lines;
    } else {
      visit(collector.fields_of(line), line);
    }
  }
  return blank_lines;
}

struct ObjectReader {
  std::vector<Column> columns;
  ColumnRoles roles;

  void operator()(std::string_view text, Sink& sink) const {
    sink.tally.skipped_lines +=
        for_each_object(text, [&](const std::vector<JsonField>& fields, std::string_view line) {
          const auto value_of = [&](std::size_t column) -> std::optional<std::string_view> {
            const std::string& name = columns[column].name;
            const auto found = std::ranges::find(fields, name, &JsonField::name);
            if (found == fields.end()) return std::nullopt;
            if (found->is_object)
              throw ParseError(line, fmt::format("{} holds an object, not text", shown(name)));
            if (std::ranges::count(fields, name, &JsonField::name) > 1) {
              throw ParseError(line, fmt::format("the key {} is given twice", shown(name)));
            }
            return found->value;
          };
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
        });
  }
};

}  // namespace

Parser open_jsonl(std::string_view head, const Source& source) {
  Dictionary names;
  std::vector<Column> columns;
  for_each_object(head, [&](const std::vector<JsonField>& fields, std::string_view /*line*/) {
    for (const JsonField& field : fields) {
      const WordId column = names.add(field.name);
      if (column == columns.size()) columns.push_back({field.name});
      if (field.is_string && !field.is_object) columns[column].text_bytes += field.value.size();
    }
  });
  if (trimmed(head).empty()) return open_csv(head, source);
  const ColumnRoles roles = choose_columns(columns, source.options, head);
  return {.parse = ObjectReader{columns, roles}, .notes = {roles.note}, .text_columns = roles.text_names};
}

}  // namespace lyre::corpus
