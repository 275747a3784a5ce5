#pragma once

#include <string>

#include "config/config.hpp"
#include "corpus/corpus.hpp"
#include "covariates/design.hpp"
#include "train/callbacks.hpp"

namespace lyre {

/// Chooses how model.covariates become features, from all ranks' documents, and gives the shard its own.
/// Collective, with agreed errors.
Design encode_covariates(Communicator& world, const Config& config, Corpus& corpus,
                         const Callbacks& callbacks);

/// What tells one corpus's features from another's, on any number of ranks. Collective.
std::string describe_features(Communicator& world, const Shard& shard);

}  // namespace lyre
