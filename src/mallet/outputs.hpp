#pragma once

#include <string>

#include "comm/communicator.hpp"
#include "corpus/corpus.hpp"
#include "mallet/flags.hpp"
#include "models/chain_state.hpp"

namespace lyre::mallet {

inline constexpr std::uint64_t kMostTopWords = 1'000'000'000;

/// Writes each file that train-topics was asked for. `model` is a model file's bytes, on the first rank.
/// Collective, with agreed errors.
void write_outputs(Communicator& world, const Flags& flags, const Corpus& corpus, const ChainState& state,
                   std::string model, int threads);

}  // namespace lyre::mallet
