#include "corpus/detect/columns.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "corpus/io/scan.hpp"
#include "corpus/text/unicode.hpp"

namespace lyre::corpus {
namespace {

/// A longer name is more likely the first document of a table with no header.
constexpr std::size_t kLongestGuessedName = 80;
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
    if (!found) refuse(fmt::format("there is no column {} ({})", shown(name), key));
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
    if (columns[*longest].name.size() > kLongestGuessedName) {
      refuse(
          "this row looks like a document, not a header: add a header, or set corpus.text_column or "
          "corpus.format=lines");
    }
    return *longest;
  }
};

}  // namespace

std::string column_key(std::string_view name) {
  std::string key = normalized(name, true);
  std::erase_if(key, [](char c) { return is_blank(c) || c == '_' || c == '-'; });
  return key;
}

ColumnRoles choose_columns(const std::vector<Column>& columns, const CorpusOptions& options,
                           std::string_view header) {
  const ColumnFinder finder{columns, header};
  ColumnRoles roles;
  if (options.id_column.empty()) {
    roles.id = finder.find("id", "corpus.id_column");
  } else if (options.id_column != "none") {
    roles.id = finder.require(options.id_column, "corpus.id_column");
  }
  for (const std::string& name : options.metadata_columns) {
    roles.metadata.push_back(finder.require(name, "corpus.metadata_columns"));
  }
  for (const std::string& name : options.text_column)
    roles.text.push_back(finder.require(name, "corpus.text_column"));
  if (roles.text.empty()) {
    const std::optional<std::size_t> named = finder.find("text", "corpus.text_column");
    roles.text = {named ? *named : finder.guess_text(roles.id)};
  }

  std::vector<std::string> quoted;
  for (const std::size_t column : roles.text) {
    roles.text_names.push_back(columns[column].name);
    quoted.push_back(shown(columns[column].name));
  }
  roles.note =
      fmt::format("Text from {} (corpus.text_column), ids from {} (corpus.id_column)",
                  fmt::join(quoted, " and "), roles.id ? shown(columns[*roles.id].name) : "the row numbers");
  return roles;
}

}  // namespace lyre::corpus
