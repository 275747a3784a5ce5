#pragma once

#include <string>

#include "comm/communicator.hpp"
#include "core/shard.hpp"
#include "inference/model.hpp"

namespace lyre::mallet {

/// The XML of --diagnostics-file, with MALLET's definitions of its measures. Collective.
std::string diagnostics_xml(Communicator& world, const Model& model, const Shard& shard,
                            const Assignments& topics, std::size_t top_words);

}  // namespace lyre::mallet
