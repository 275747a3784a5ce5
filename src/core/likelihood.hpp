#pragma once

namespace lyre {

/// A log-likelihood, in its two parts.
struct Likelihood {
  double words = 0;
  double documents = 0;
  double per_token = 0;
};

}  // namespace lyre
