#include "core/priors.hpp"

#include <algorithm>
#include <cmath>

namespace lyre {

double Priors::alpha_of(std::span<const Feature> features, std::size_t topic) const {
  if (features.empty()) return alpha[topic];
  double sum = 0;
  for (const auto [index, value] : features) sum += value * coefficients[(index * alpha.size()) + topic];
  return std::clamp(std::exp(sum), kMinPrior, kMaxPrior);
}

Priors Priors::given(std::span<const Feature> features) const {
  Priors own{.alpha = alpha, .beta = beta};
  for (std::size_t topic = 0; topic < alpha.size(); ++topic) own.alpha[topic] = alpha_of(features, topic);
  return own;
}

}  // namespace lyre
