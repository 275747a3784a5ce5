#include "analysis/topic_names.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "corpus/detect/columns.hpp"
#include "corpus/formats/table_rows.hpp"
#include "corpus/io/text_input.hpp"
#include "corpus/limits.hpp"
#include "store/run_folder.hpp"

namespace lyre {
namespace {

/// The rows of a table that was typed, saved by a spreadsheet, or made from topics.tsv.
class NameRows {
 public:
  explicit NameRows(std::string_view text) : rest_(text) {
    const std::size_t parting = text.find_first_of("\t,;", text.find_first_not_of(" \t\r\n"));
    dialect_.delimiter = parting == std::string_view::npos ? '\t' : text[parting];
  }

  /// Passes over blank rows.
  bool next() {
    for (std::vector<corpus::Cell> raw;
         line = rest_, corpus::take_row(rest_, dialect_, corpus::BadQuote::kLiteral, raw);) {
      cells.clear();
      std::string scratch;
      for (const corpus::Cell& cell : raw) cells.emplace_back(cell.value(scratch));
      while (!cells.empty() && cells.back().empty()) cells.pop_back();
      if (!cells.empty()) return true;
    }
    return false;
  }

  [[nodiscard]] std::size_t column(std::string_view name) const {
    const auto found = std::ranges::find(cells, name, corpus::column_key);
    if (found == cells.end())
      throw corpus::ParseError(line, "the header must have the columns topic and name, with a tab between");
    return found - cells.begin();
  }

  std::string_view line;
  std::vector<std::string> cells;

 private:
  std::string_view rest_;
  corpus::Dialect dialect_;
};

void take_topic_names(std::string_view text, std::vector<std::string>& names) {
  NameRows rows(text);
  if (!rows.next()) return;
  const std::size_t width = rows.cells.size();
  const std::size_t topic_at = rows.column("topic");
  const std::size_t name_at = rows.column("name");
  std::vector<bool> listed(names.size());
  while (rows.next()) {
    const auto fault = [&](const std::string& cause) { return corpus::ParseError(rows.line, cause); };
    if (rows.cells.size() > width)
      throw fault(fmt::format("this row has {} cells and the header has {}", rows.cells.size(), width));
    rows.cells.resize(width);
    const std::optional<std::uint64_t> topic = corpus::whole_number(rows.cells[topic_at]);
    if (!topic || *topic >= names.size()) {
      throw fault(fmt::format("a topic is a number from 0 to {}, not {}", names.size() - 1,
                              corpus::shown(rows.cells[topic_at])));
    }
    if (listed[*topic]) throw fault(fmt::format("topic {} has a row already", *topic));
    listed[*topic] = true;
    const std::string& name = rows.cells[name_at];
    const bool is_guarded =
        name.starts_with('\'') && name.find_first_of("=+-@") == 1;  // Against spreadsheets.
    names[*topic] = name.substr(is_guarded ? 1 : 0);
  }
}

}  // namespace

std::vector<std::string> read_topic_names(const std::filesystem::path& run, std::size_t topics) {
  std::vector<std::string> names(topics);
  const std::filesystem::path path = RunFolder(run).topic_names();
  if (std::error_code ignored; !std::filesystem::exists(path, ignored)) return names;
  corpus::Block file = corpus::TextInput(path, "").rest(corpus::kMaxRecordBytes);
  file.text += '\n';
  try {
    take_topic_names(file.text, names);
  } catch (const corpus::ParseError& error) {
    throw file.error(error);
  }
  return names;
}

}  // namespace lyre
