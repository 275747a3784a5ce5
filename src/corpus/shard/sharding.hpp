#pragma once

#include <cstdint>

#include "comm/communicator.hpp"
#include "corpus/corpus.hpp"
#include "corpus/formats/batch.hpp"

namespace lyre::corpus {

/// The sum of `mine` over the ranks before this one. Collective.
std::uint64_t sum_before(Communicator& world, std::uint64_t mine);

/// Numbers records that are each a document, in order, and returns the number after the last.
DocumentId number_documents(Batches& batches, DocumentId first);

/// Makes the shard, ids and metadata of the documents from `first` to `end` out of all their records.
/// A `matrix` has no order of its own, so its tokens are sorted by word.
void assemble(Batches batches, DocumentId first, DocumentId end, bool matrix, int threads, Corpus& corpus);

/// Sends each record to the rank whose range of documents holds it, with ranges balanced by tokens, and
/// assembles them there. corpus.documents and corpus.tokens must be set. Collective.
void distribute(Communicator& world, Batches batches, bool matrix, const std::string& name, int threads,
                Corpus& corpus);

/// Collective.
std::uint64_t fingerprint(Communicator& world, const Corpus& corpus, int threads);

}  // namespace lyre::corpus
