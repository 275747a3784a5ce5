#pragma once

#include <cmath>
#include <cstdint>

#ifdef __CUDACC__
#define LYRE_ON_EITHER_SIDE __host__ __device__
#else
#define LYRE_ON_EITHER_SIDE
#endif

namespace lyre::predict {

enum class Loss : std::uint8_t { kHinge, kLogistic };

/// The label of a row that a fit must not see.
inline constexpr std::int32_t kLeftOut = -1;

struct LossAndSlope {
  float loss;
  float slope;  ///< With respect to the score.
};

/// For one row in the problem of telling the label `positive` from the rest.
LYRE_ON_EITHER_SIDE inline LossAndSlope loss_at(Loss loss, float score, std::int32_t label,
                                                std::int32_t positive) {
  if (label == kLeftOut) return {0, 0};
  const float sign = label == positive ? 1 : -1;
  const float margin = sign * score;
  if (loss == Loss::kHinge) return margin < 1 ? LossAndSlope{1 - margin, -sign} : LossAndSlope{0, 0};
  // The floor keeps slopes clear of denormal numbers, which are slow.
  const float size = fabsf(margin);
  const float tail = expf(size < 40 ? -size : -40);
  return {logf(1 + tail) + (margin < 0 ? size : 0), -sign * (margin < 0 ? 1 : tail) / (1 + tail)};
}

}  // namespace lyre::predict
