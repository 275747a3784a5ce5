#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "core/string_table.hpp"

namespace lyre::corpus {

/// The vocabulary that goes with a corpus by its name, as vocab.NAME does with docword.NAME. Empty if none.
std::filesystem::path vocabulary_beside(const std::filesystem::path& corpus);
/// Likewise the names of a 10x matrix's documents.
std::filesystem::path barcodes_beside(const std::filesystem::path& corpus);

/// Whether a file in a corpus's folder is named as a vocabulary is.
bool named_as_vocabulary(const std::filesystem::path& path);

/// Word i of the result has the id first_id + i.
StringTable read_vocabulary(const std::filesystem::path& path, const std::string& encoding,
                            std::uint32_t first_id);

}  // namespace lyre::corpus
