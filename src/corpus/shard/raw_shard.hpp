#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "comm/communicator.hpp"
#include "corpus/shard/reader.hpp"

namespace lyre::corpus {

/// One rank's records as they were read, numbered, and checked against what the whole input declares.
struct RawShard {
  Batches batches;
  std::uint64_t documents = 0;
  std::uint64_t word_ids = 0;  ///< For formats of ids: how many there are, used or not.
};

/// Collective.
RawShard read_everything(Communicator& world, Source& source, Reader& reader);

/// Says what all ranks have skipped, repaired and removed. Collective.
void note_tallies(Communicator& world, Source& source, Reader& reader);

}  // namespace lyre::corpus
