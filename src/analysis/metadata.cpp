#include "analysis/metadata.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "store/plain_text.hpp"

namespace lyre {

std::vector<MetadataColumn> read_metadata(const std::filesystem::path& path, std::uint64_t documents) {
  const std::string text = read_whole_file(path);
  std::vector<MetadataColumn> columns;
  std::uint64_t line = 1;
  const auto fault = [&](const std::string& cause) {
    return InputError(fmt::format("{}:{}: {}", path.string(), line, cause));
  };
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1, ++line) {
    end = std::min(text.find('\n', start), text.size());
    std::string_view row = std::string_view(text).substr(start, end - start);
    if (row.ends_with('\r')) row.remove_suffix(1);
    if (row.empty()) continue;
    const std::vector<std::string> cells = read_cells(row);
    if (columns.empty()) {
      for (const std::string& name : cells) columns.push_back({.name = name});
      continue;
    }
    if (cells.size() != columns.size())
      throw fault(fmt::format("expected {} cells, not {}", columns.size(), cells.size()));
    for (std::size_t column = 0; column < cells.size(); ++column)
      columns[column].values.push_back(cells[column]);
  }
  if (columns.empty() || columns.front().values.size() != documents) {
    throw fault(fmt::format("expected a header and a row for each of the run's {} documents", documents));
  }
  return columns;
}

std::vector<MetadataColumn> metadata_of(const RunFolder& folder, std::uint64_t documents) {
  if (!name_is_taken(folder.document_metadata())) return {};
  return read_metadata(folder.document_metadata(), documents);
}

void require_own_row(const RunFolder& folder, const MetadataColumn& ids, DocumentId document,
                     std::string_view id) {
  if (ids.values[document] == id) return;
  throw InputError(fmt::format("{}:{}: this row's id is not that of the run's document; was the file sorted?",
                               folder.document_metadata().string(), document + 2));
}

}  // namespace lyre
