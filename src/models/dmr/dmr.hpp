#pragma once

#include "models/registry.hpp"

namespace lyre {

/// Dirichlet-multinomial regression (Mimno and McCallum, 2008): LDA in which a document's alpha follows from
/// its covariates.
ModelType dmr_model();

}  // namespace lyre
