#include "corpus/detect/columns.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "corpus/io/scan.hpp"
#include "corpus/text/unicode.hpp"

namespace lyre::corpus {
namespace {

constexpr std::size_t kMostListedColumns = 20;

struct ColumnFinder {
  const std::vector<Column>& columns;
  std::string_view header;

  [[noreturn]] void refuse(const std::string& cause) const {
    std::vector<std::string> names;
    for (std::size_t at = 0; at < std::min(columns.size(), kMostListedColumns); ++at)
      names.push_back(shown(columns[at].name));
    if (columns.size() > names.size()) names.emplace_back("...");
    throw ParseError(header, fmt::format("{}; the columns are {}", cause, fmt::join(names, ", ")));
  }

  [[nodiscard]] std::optional<std::size_t> find(std::string_view name, std::string_view key) const {
    std::vector<std::size_t> exact;
    std::vector<std::size_t> alike;
    const std::string wanted = column_key(name);
    for (std::size_t at = 0; at < columns.size(); ++at) {
      if (columns[at].name == name) exact.push_back(at);
      if (column_key(columns[at].name) == wanted) alike.push_back(at);
    }
    const std::vector<std::size_t>& found = exact.empty() ? alike : exact;
    if (found.size() > 1) refuse(fmt::format("more than one column is called {} ({})", shown(name), key));
    return found.empty() ? std::nullopt : std::optional(found[0]);
  }

  [[nodiscard]] std::size_t require(std::string_view name, std::string_view key) const {
    const std::optional<std::size_t> found = find(name, key);
    if (!found) {
      refuse(fmt::format("there is no column {} ({}{})", shown(name), key,
                         whole_number(name) ? "; numbers name them if corpus.header=false" : ""));
    }
    return *found;
  }

  /// The column that has twice the text of any other.
  [[nodiscard]] std::size_t guess_text(std::optional<std::size_t> id) const {
    std::optional<std::size_t> longest;
    std::uint64_t runner_up = 0;
    for (std::size_t at = 0; at < columns.size(); ++at) {
      if (at == id) continue;
      const bool longer = !longest || columns[at].text_bytes > columns[*longest].text_bytes;
      if (longest) runner_up = std::max(runner_up, columns[longer ? *longest : at].text_bytes);
      if (longer) longest = at;
    }
    if (!longest || columns[*longest].text_bytes < 2 * runner_up) {
      refuse("it is not clear which column holds the text: set corpus.text_column");
    }
    return *longest;
  }

  /// Those of the run, whose documents new ones follow. Only a column called "text" may stand in for them.
  [[nodiscard]] std::vector<std::size_t> follow_run(const std::vector<std::string>& names) const {
    std::vector<std::size_t> text;
    for (const std::string& name : names) {
      const std::optional<std::size_t> found = find(name, "corpus.text_column");
      if (!found && find("text", "corpus.text_column")) return {};
      if (!found) {
        refuse(fmt::format("the run's text came from {}, which is not here: set corpus.text_column",
                           shown(name)));
      }
      text.push_back(*found);
    }
    return text;
  }
};

}  // namespace

std::string column_key(std::string_view name) {
  std::string key = normalized(name, true);
  std::erase_if(key, [](char c) { return is_blank(c) || c == '_' || c == '-'; });
  return key;
}

ColumnRoles choose_labels(const std::vector<Column>& columns, const CorpusOptions& options,
                          std::string_view header) {
  const ColumnFinder finder{columns, header};
  ColumnRoles roles;
  if (!options.id_column.empty() && options.id_column != "none")
    roles.id = finder.require(options.id_column, "corpus.id_column");
  for (const std::string& name : options.metadata_columns) {
    roles.metadata.push_back(finder.require(name, "corpus.metadata_columns"));
  }
  return roles;
}

ColumnRoles choose_columns(const std::vector<Column>& columns, const CorpusOptions& options,
                           std::string_view header, bool row_names) {
  const ColumnFinder finder{columns, header};
  ColumnRoles roles = choose_labels(columns, options, header);
  if (options.id_column.empty()) roles.id = finder.find("id", "corpus.id_column");
  if (options.id_column.empty() && !roles.id && row_names) roles.id = 0;
  for (const std::string& name : options.text_column)
    roles.text.push_back(finder.require(name, "corpus.text_column"));
  if (roles.text.empty()) roles.text = finder.follow_run(options.run_text_columns);
  const bool stands_in = roles.text.empty() && !options.run_text_columns.empty();
  if (roles.text.empty()) {
    const std::optional<std::size_t> named = finder.find("text", "corpus.text_column");
    roles.text = {named ? *named : finder.guess_text(roles.id)};
  }

  std::vector<std::string> quoted;
  for (const std::size_t column : roles.text) {
    roles.text_names.push_back(columns[column].name);
    quoted.push_back(shown(columns[column].name));
  }
  roles.note = fmt::format("Text from {} (corpus.text_column), {}", fmt::join(quoted, " and "),
                           note_of_ids(columns, roles.id));
  if (stands_in) {
    roles.note += fmt::format("; the run's text came from '{}', which is not here",
                              fmt::join(options.run_text_columns, "' and '"));
  }
  return roles;
}

std::string note_of_ids(const std::vector<Column>& columns, std::optional<std::size_t> id) {
  std::string from = "the row numbers";
  if (id) from = columns[*id].name.empty() ? "the row names" : shown(columns[*id].name);
  return fmt::format("ids from {} (corpus.id_column)", from);
}

}  // namespace lyre::corpus
