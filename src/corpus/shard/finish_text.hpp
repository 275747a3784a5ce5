#pragma once

#include "comm/communicator.hpp"
#include "corpus/shard/reader.hpp"

namespace lyre::corpus {

/// The steps of the preparation that need the whole corpus: settles its languages, finds its phrases, selects
/// the words of the documents that waited for these, and cuts long documents. Collective.
void finish_text(Communicator& world, Source& source, Reader& reader, Batches& batches);

}  // namespace lyre::corpus
