#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "comm/communicator.hpp"
#include "core/count_rows.hpp"
#include "corpus/corpus.hpp"
#include "run/snapshot.hpp"
#include "store/model_file.hpp"

// The first rank writes each file from pieces that the others send it in turn, so nobody holds the whole
// table or corpus. All calls are collective, with agreed errors.

namespace lyre {

using OwnedSlice = OwnedRows<CountRows>;

/// Rows go in the order of the vocabulary, so the file does not depend on who owned them.
void save_model(Communicator& world, const std::filesystem::path& path, const ModelSummary& summary,
                const Corpus& corpus, std::span<const OwnedSlice> slices);
/// The same for PLSI.
void save_model(Communicator& world, const std::filesystem::path& path, const Corpus& corpus,
                const Snapshot& snapshot);

/// A row that is not empty in `ready_rows` takes the place of one made from the state.
void save_document_topics(Communicator& world, const std::filesystem::path& path, const Corpus& corpus,
                          const ChainState& state, const StringTable& ready_rows);

/// Each document's id and its chosen metadata columns, in the same rows.
void save_document_metadata(Communicator& world, const std::filesystem::path& path, const Corpus& corpus);

}  // namespace lyre
