#pragma once

#include "comm/communicator.hpp"
#include "core/string_table.hpp"
#include "corpus/shard/raw_shard.hpp"

namespace lyre::corpus {

/// Agrees on the words that are kept, says what was removed, and renumbers the raw shard's words. Ids keep
/// their order; words that were spelled out go by falling frequency, then by spelling. Collective.
StringTable settle_vocabulary(Communicator& world, Source& source, Reader& reader, RawShard& raw);

}  // namespace lyre::corpus
