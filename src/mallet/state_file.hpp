#pragma once

#include <filesystem>

#include "comm/communicator.hpp"
#include "corpus/corpus.hpp"
#include "models/chain_state.hpp"

namespace lyre::mallet {

/// Writes --output-state, which is gzip whatever its name. Every thread of every rank compresses its own
/// documents. Collective, with agreed errors.
void write_state(Communicator& world, const std::filesystem::path& path, const Shard& shard,
                 const StringTable& vocabulary, const ChainState& state, int threads);

/// Reads the priors and the shard's topics from a state of Lyre's or MALLET's, whose words must be the
/// corpus's. `tokens_before` are those of the ranks before this one.
ChainState read_state(const std::filesystem::path& path, const Corpus& corpus, const StringTable& vocabulary,
                      std::uint64_t tokens_before);

}  // namespace lyre::mallet
