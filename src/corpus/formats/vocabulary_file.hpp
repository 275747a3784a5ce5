#pragma once

#include <cstdint>
#include <filesystem>
#include <set>
#include <span>

#include "core/string_table.hpp"
#include "corpus/options.hpp"

namespace lyre::corpus {

/// The vocabulary that goes with a corpus by its name, as vocab.NAME does with docword.NAME. Empty if none.
std::filesystem::path vocabulary_beside(const std::filesystem::path& corpus);
/// Likewise the names of a 10x matrix's documents.
std::filesystem::path barcodes_beside(const std::filesystem::path& corpus);
/// The same two, which may also lie `among` the members of archives.
std::filesystem::path vocabulary_among(const std::filesystem::path& corpus,
                                       const std::set<std::filesystem::path>& among);
std::filesystem::path barcodes_among(const std::filesystem::path& corpus,
                                     const std::set<std::filesystem::path>& among);

/// Whether a file in a corpus's folder is named as a vocabulary is.
bool named_as_vocabulary(const std::filesystem::path& path);

/// Word i of the result has the id first_id + i. `sizes` are those that the corpus's header declares, of
/// which one is the vocabulary's; they show whether it has a header of its own.
StringTable read_vocabulary(const std::filesystem::path& path, const CorpusOptions& options,
                            std::uint32_t first_id, std::span<const std::uint64_t> sizes = {});

}  // namespace lyre::corpus
