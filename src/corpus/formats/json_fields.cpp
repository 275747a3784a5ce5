#include "corpus/formats/json_fields.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "corpus/io/scan.hpp"
#include "corpus/limits.hpp"

namespace lyre::corpus {
namespace {

/// Collects the fields of one record without building a tree.
class FieldCollector {
 public:
  using Json = nlohmann::json;

  FieldCollector(std::string_view record, std::vector<JsonField>& fields)
      : record_(record), fields_(fields) {}

  /// `text` is the record, perhaps respelled. If it is not valid, fault() says why.
  bool collect(std::string_view text) {
    fields_.clear();
    open_.clear();
    if (!text.starts_with('{')) {
      fields_.push_back({"text"});
      open_.push_back({0, true});
    }
    return Json::sax_parse(text.begin(), text.end(), this);
  }

  [[nodiscard]] ParseError fault() const {
    const std::size_t at = std::clamp<std::size_t>(fault_at_, 1, record_.size()) - 1;
    return {record_.substr(at), fmt::format("not valid JSON at byte {} of the record: {}", at + 1, fault_)};
  }

  // What the parser calls.
  bool null() {
    ++fields_[open_.back().field].values;
    return true;
  }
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
      throw ParseError(record_, fmt::format("more keys than the limit of {}", kMaxColumns));
    level.field = fields_.size();
    // Only the start of a long outer name is repeated, or many keys could square the record's size.
    fields_.push_back(
        {open_.size() == 1 ? name : fields_[open_[open_.size() - 2].field].name.substr(0, 200) + '.' + name});
    return true;
  }
  bool parse_error(std::size_t position, const std::string& /*token*/, const Json::exception& error) {
    std::string_view cause = error.what();
    if (const std::size_t dash = cause.find(" - "); dash != std::string_view::npos)
      cause.remove_prefix(dash + 3);
    fault_ = cause.substr(0, std::min<std::size_t>(cause.find("; last read"), 200));
    fault_at_ = position;
    return false;
  }

 private:
  struct Level {
    std::size_t field = 0;  ///< That values go to.
    bool in_list = false;
  };

  bool open(bool object) {
    if (open_.size() == kMaxNesting) {
      throw ParseError(record_, fmt::format("nested deeper than the limit of {} levels", kMaxNesting));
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
    field.listed_texts += open_.back().in_list && value.find(' ') != std::string::npos ? 1 : 0;
    ++field.values;
    field.strings += is_string ? 1 : 0;
    return true;
  }

  std::string_view record_;
  std::vector<JsonField>& fields_;
  std::vector<Level> open_;
  std::string fault_;
  std::size_t fault_at_ = 0;
};

/// Whether `text` begins with the escape of a surrogate whose second digit is one of these.
bool begins_surrogate(std::string_view text, std::string_view digits) {
  return text.size() >= 6 && (text.starts_with("\\ud") || text.starts_with("\\uD")) &&
         digits.find(text[3]) != std::string_view::npos;
}

/// What Python's json module writes beyond the standard, in standard spellings.
std::string in_standard_json(std::string_view rest) {
  constexpr std::string_view kHigh = "89abAB";
  constexpr std::string_view kLow = "cdefCDEF";
  std::string standard;
  const auto put = [&](std::string_view spelling, std::size_t taken) {
    standard += spelling;
    rest.remove_prefix(std::min(taken, rest.size()));
  };
  for (bool in_string = false; !rest.empty();) {
    if (!in_string && rest.starts_with("NaN")) {
      put("null", 3);
    } else if (!in_string && (rest.starts_with("Infinity") || rest.starts_with("-Infinity"))) {
      put("null", rest.find('y') + 1);
    } else if (begins_surrogate(rest, kHigh) && begins_surrogate(rest.substr(6), kLow)) {
      put(rest.substr(0, 12), 12);
    } else if (begins_surrogate(rest, kHigh) || begins_surrogate(rest, kLow)) {
      put("\\ufffd", 6);
    } else {
      in_string = in_string != rest.starts_with('"');
      const std::size_t length = rest.starts_with('\\') ? 2 : 1;
      put(rest.substr(0, length), length);
    }
  }
  return standard;
}

}  // namespace

void read_json_fields(std::string_view record, std::vector<JsonField>& fields) {
  FieldCollector collector(record, fields);
  if (!collector.collect(record) && !collector.collect(in_standard_json(record))) throw collector.fault();
}

}  // namespace lyre::corpus
