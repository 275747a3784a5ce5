#pragma once

#include <cstdint>
#include <numeric>
#include <vector>

#include "core/model_type.hpp"

namespace lyre {

/// LDA's Dirichlet priors, or the pseudo-counts that smooth PLSI.
struct Priors {
  std::vector<double> alpha;  ///< On a document's topics, one for each topic.
  double beta = 0;            ///< On a topic's words, the same for each word.

  [[nodiscard]] std::uint32_t topics() const { return static_cast<std::uint32_t>(alpha.size()); }
  [[nodiscard]] double alpha_sum() const { return std::accumulate(alpha.begin(), alpha.end(), 0.0); }

  bool operator==(const Priors&) const = default;
};

/// The range of each prior, inside which the samplers' single-precision products neither underflow nor
/// overflow.
inline constexpr double kMinPrior = 1e-9;
inline constexpr double kMaxPrior = 1e6;

/// What a model's own documents and topics are read with. PLSI is fitted without priors, and has them only to
/// smooth it for new documents.
inline Priors fitted_priors(ModelType type, Priors priors) {
  if (type == ModelType::kLda) return priors;
  return {.alpha = std::vector(priors.alpha.size(), kMinPrior), .beta = kMinPrior};
}

}  // namespace lyre
