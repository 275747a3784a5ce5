#pragma once

#include "comm/communicator.hpp"
#include "corpus/corpus.hpp"

namespace lyre::corpus {

/// Adds a note if some documents have the same id. Collective.
void note_repeated_ids(Communicator& world, Corpus& corpus, int threads);

}  // namespace lyre::corpus
