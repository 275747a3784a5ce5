#pragma once

#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "core/features.hpp"

namespace lyre {

/// LDA's Dirichlet priors, or the pseudo-counts that smooth PLSI.
struct Priors {
  std::vector<double> alpha;  ///< On a document's topics, one for each topic.
  double beta = 0;            ///< On a topic's words, the same for each word.
  /// With covariates, features x topics: log alpha is linear in these, and `alpha` is the documents' mean.
  std::vector<double> coefficients{};

  [[nodiscard]] std::uint32_t topics() const { return static_cast<std::uint32_t>(alpha.size()); }
  [[nodiscard]] double alpha_sum() const { return std::accumulate(alpha.begin(), alpha.end(), 0.0); }
  /// For a document with these features, if it has any.
  [[nodiscard]] double alpha_of(std::span<const Feature> features, std::size_t topic) const;
  [[nodiscard]] Priors given(std::span<const Feature> features) const;

  bool operator==(const Priors&) const = default;
};

/// The range of each prior, inside which the samplers' single-precision products neither underflow nor
/// overflow.
inline constexpr double kMinPrior = 1e-9;
inline constexpr double kMaxPrior = 1e6;

}  // namespace lyre
