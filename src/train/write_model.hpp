#pragma once

#include "comm/communicator.hpp"
#include "corpus/corpus.hpp"
#include "models/registry.hpp"
#include "store/section_file.hpp"

namespace lyre {

/// The first rank writes the ranks' rows in the order of the vocabulary, so the bytes do not depend on who
/// owned them, and nobody holds the whole table. Collective, with agreed errors.
void write_model(Communicator& world, const Destination& destination, const Corpus& corpus,
                 const ModelType& type, const ChainState& state, const OwnedTable& table);

}  // namespace lyre
