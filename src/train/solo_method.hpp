#pragma once

#include <optional>

#include "models/registry.hpp"

namespace lyre {

/// Starts a model on the ranks of a job. If only one of them has tokens, it trains as a lone rank would, so
/// that a GPU keeps its table, and the others stand by for what it reaches. Collective.
StartedMethod start_method(const ModelType& type, const Problem& problem, std::optional<ChainState> resumed);

}  // namespace lyre
