#pragma once

#include "comm/communicator.hpp"
#include "corpus/shard/reader.hpp"

namespace lyre::corpus {

/// Adds to the source's preparation each pair of neighbouring words whose normalised pointwise mutual
/// information reaches the threshold. The batches hold text that is split but not yet selected from.
/// The reader's tokenizers then work as if the pairs had been listed from the start. Collective.
void find_phrases(Communicator& world, Source& source, Reader& reader, const Batches& batches);

}  // namespace lyre::corpus
