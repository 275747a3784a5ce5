#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "core/string_table.hpp"
#include "store/run_folder.hpp"

namespace lyre {

/// One column of doc-metadata.tsv, with a value for each document.
struct MetadataColumn {
  std::string name;
  StringTable values{};
};

/// The ids come first. Throws an InputError unless there is a row for each of `documents`.
std::vector<MetadataColumn> read_metadata(const std::filesystem::path& path, std::uint64_t documents);

/// The same of a run, and no columns if it has no such file.
std::vector<MetadataColumn> metadata_of(const RunFolder& folder, std::uint64_t documents);

/// Throws an InputError unless the document's row of the run's metadata has this id.
void require_own_row(const RunFolder& folder, const MetadataColumn& ids, DocumentId document,
                     std::string_view id);

}  // namespace lyre
