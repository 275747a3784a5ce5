#pragma once

#include <memory>

#include "comm/communicator.hpp"
#include "models/registry.hpp"
#include "store/section_file.hpp"
#include "train/training_input.hpp"

namespace lyre {

/// The first rank writes the ranks' rows in the order of the vocabulary, so the bytes do not depend on who
/// owned them, and nobody holds the whole table. Collective, with agreed errors.
void write_model(Communicator& world, const Destination& destination, const TrainingInput& input,
                 const ModelType& type, const ChainState& state, const OwnedTable& table);

/// The same, but the first rank is left with a file to commit. It offers each cell to `top`, if there is one.
std::unique_ptr<ModelWriter> fill_model(Communicator& world, const Destination& destination,
                                        const TrainingInput& input, const ModelType& type,
                                        const ChainState& state, const OwnedTable& table, TopWords* top);

}  // namespace lyre
