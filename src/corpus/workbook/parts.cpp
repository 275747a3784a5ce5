#include "corpus/workbook/parts.hpp"

#include <fmt/format.h>

#include <charconv>
#include <map>
#include <set>
#include <utility>

#include "corpus/io/scan.hpp"
#include "corpus/limits.hpp"

namespace lyre::corpus {
namespace {

using Attributes = XmlReader::Attributes;

void read_part(Archive& zip, const std::string& name, XmlReader::Handlers handlers) {
  for (XmlReader xml(open_workbook_part(zip, name), name, std::move(handlers)); xml.read_some();) {
  }
}

/// Whether a number format has a year, a day, an hour or a second outside its quotes and brackets.
bool formats_date(std::string_view code) {
  while (!code.empty()) {
    const char c = code.front();
    code.remove_prefix(1);
    if (std::string_view("ydhsYDHS").find(c) != std::string_view::npos) return true;
    if (c == '"' || c == '[') take_until(code, c == '[' ? ']' : '"');
    if ((c == '\\' || c == '_' || c == '*') && !code.empty()) code.remove_prefix(1);
  }
  return false;
}

std::vector<bool> read_date_styles(Archive& zip, const std::string& name) {
  // The built-in formats of dates and times, with those of East Asia.
  std::set<std::uint64_t> dates{45, 46, 47};
  for (std::uint64_t id = 14; id <= 58; ++id) {
    if (id <= 22 || (id >= 27 && id <= 36) || id >= 50) dates.insert(id);
  }
  std::vector<bool> is_date;
  bool of_cells = false;
  read_part(zip, name,
            {[&](std::string_view element, Attributes attributes) {
               const std::uint64_t id = whole_number(attributes["numFmtId"]).value_or(0);
               if (element == "numFmt" && formats_date(attributes["formatCode"])) dates.insert(id);
               of_cells = of_cells || element == "cellXfs";
               if (of_cells && element == "xf") is_date.push_back(dates.contains(id));
             },
             [&](std::string_view element) { of_cells = of_cells && element != "cellXfs"; }});
  return is_date;
}

StringTable read_shared_strings(Archive& zip, const std::string& name) {
  StringTable strings;
  StringRuns runs;
  read_part(zip, name,
            {[&](std::string_view element, Attributes) { runs.open(element); },
             [&](std::string_view element) {
               runs.close(element);
               if (element == "si") strings.push_back(runs.take());
             },
             [&](std::string_view text) { runs.add(text); }});
  return strings;
}

}  // namespace

std::unique_ptr<Stream> open_workbook_part(Archive& zip, const std::string& name) {
  std::unique_ptr<Stream> part = zip.open(name);
  if (!part) throw StreamError(fmt::format("the workbook lacks its part {}", shown(name)));
  return part;
}

WorkbookParts::WorkbookParts(Archive& zip) {
  std::map<std::string, std::string, std::less<>> worksheets;
  std::string styles;
  std::string shared_strings;
  read_part(zip, "xl/_rels/workbook.xml.rels", {[&](std::string_view /*element*/, Attributes attributes) {
              const std::string part =
                  (std::filesystem::path("/xl") / attributes["Target"]).lexically_normal().relative_path();
              const std::string_view type = attributes["Type"];
              if (type.ends_with("/worksheet")) worksheets.emplace(attributes["Id"], part);
              if (type.ends_with("/styles")) styles = part;
              if (type.ends_with("/sharedStrings")) shared_strings = part;
            }});
  read_part(zip, std::string(kWorkbookPart), {[&](std::string_view element, Attributes attributes) {
              if (attributes["date1904"] == "1" || attributes["date1904"] == "true") dates_from_1904 = true;
              const auto found = worksheets.find(attributes["id"]);
              if (element != "sheet" || found == worksheets.end()) return;
              const std::string_view state = attributes["state"];
              sheets.push_back(
                  {std::string(attributes["name"]), found->second, !state.empty() && state != "visible"});
            }});
  if (!styles.empty()) style_is_date = read_date_styles(zip, styles);
  if (!shared_strings.empty()) strings = read_shared_strings(zip, shared_strings);
}

void StringRuns::open(std::string_view element) {
  in_text_ = element == "t" || element == "v";
  in_guide_ = in_guide_ || element == "rPh";
}

void StringRuns::close(std::string_view element) {
  in_text_ = false;
  in_guide_ = in_guide_ && element != "rPh";
}

void StringRuns::add(std::string_view text) {
  if (in_text_ && !in_guide_) text_ += text;
  if (text_.size() > kMaxRecordBytes)
    throw StreamError(fmt::format("a cell is longer than the limit of {} MiB", kMaxRecordBytes >> 20U));
}

std::string StringRuns::take() {
  const std::string escaped = std::exchange(text_, {});
  std::string text;
  std::string_view rest = escaped;
  // Only what XML cannot hold is escaped so: control characters, and the escape's own underscore.
  for (std::size_t at = 0; (at = rest.find("_x00")) != std::string_view::npos && at + 7 <= rest.size();) {
    unsigned code = 0;
    const bool is_escape = std::from_chars(&rest[at + 4], &rest[at + 6], code, 16).ptr == &rest[at + 6] &&
                           rest[at + 6] == '_' && code < 0x80;
    text.append(rest.substr(0, at)) += is_escape ? static_cast<char>(code) : '_';
    rest.remove_prefix(at + (is_escape ? 7 : 1));
  }
  return text.append(rest);
}

}  // namespace lyre::corpus
