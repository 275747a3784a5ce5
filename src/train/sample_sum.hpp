#pragma once

#include <cstdint>
#include <filesystem>

#include "core/owned_rows.hpp"
#include "corpus/corpus.hpp"
#include "train/trainer.hpp"

namespace lyre {

/// Throws an InputError if a sum of this many samples could overflow.
void check_room_for_samples(const Corpus& corpus, std::uint64_t samples);

/// Adds the trainer's table to `sum`. Whole counts lose nothing that way; expected ones can only be the first
/// sample. Collective.
void add_sample(OwnedTable& sum, Trainer& trainer);

/// Takes up a sum that was written as a model, on any number of ranks. Collective.
OwnedTable read_sample_sum(Communicator& world, const std::filesystem::path& path, Trainer& trainer);

}  // namespace lyre
