#pragma once

#include "comm/communicator.hpp"
#include "corpus/corpus.hpp"
#include "corpus/formats/batch.hpp"

namespace lyre::corpus {

/// Keeps the first token of each word in each record.
void binarize_records(Batches& batches, int threads);

/// A matrix may list a word again in another record of the document. Its tokens are sorted by now.
/// Collective.
void binarize_matrix(Communicator& world, Corpus& corpus);

}  // namespace lyre::corpus
