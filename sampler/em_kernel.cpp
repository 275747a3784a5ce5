#include "sampler/em_kernel.hpp"

#include <algorithm>
#include <cmath>

namespace lyre {

std::vector<float> EmSweep::word_scales(std::size_t vocabulary_size) const {
  std::vector<float> scales(ExpectedRows::width_for(totals.size()));
  const double floors = kMinPrior * static_cast<double>(vocabulary_size);
  std::ranges::transform(totals, scales.begin(), [&](double total) {
    return static_cast<float>(std::pow(total + floors, -static_cast<double>(exponent)));
  });
  return scales;
}

std::vector<float> EmSweep::document_scales() const {
  std::vector<float> scales(ExpectedRows::width_for(totals.size()));
  std::fill_n(scales.begin(), totals.size(), 1.0F);
  return scales;
}

}  // namespace lyre
