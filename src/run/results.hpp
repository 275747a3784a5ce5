#pragma once

#include <filesystem>

#include "comm/communicator.hpp"
#include "corpus/corpus.hpp"
#include "models/registry.hpp"

// The first rank writes each file from pieces that the others send it in turn, so nobody holds the whole
// corpus. All calls are collective, with agreed errors.

namespace lyre {

/// A row that is not empty in `ready_rows` takes the place of one made from the state.
void save_document_topics(Communicator& world, const std::filesystem::path& path, const Corpus& corpus,
                          const ModelType& type, const ChainState& state, const StringTable& ready_rows);

/// Each document's id and its chosen metadata columns, in the same rows.
void save_document_metadata(Communicator& world, const std::filesystem::path& path, const Corpus& corpus);

}  // namespace lyre
