#pragma once

#include <memory>

#include "comm/communicator.hpp"
#include "core/shard.hpp"
#include "models/lda/document_priors.hpp"

namespace lyre {

/// alpha_dk = exp(x_d . lambda_k), for the shard's features x. The first two arguments outlive the result.
std::unique_ptr<DocumentPriors> make_covariate_priors(Communicator& world, const Shard& shard, int threads);

}  // namespace lyre
