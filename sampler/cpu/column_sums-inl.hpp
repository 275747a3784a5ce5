// Vector code, compiled once for each instruction set. Highway's include guard toggles for that reason.
#if defined(LYRE_CPU_COLUMN_SUMS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef LYRE_CPU_COLUMN_SUMS_INL
#undef LYRE_CPU_COLUMN_SUMS_INL
#else
#define LYRE_CPU_COLUMN_SUMS_INL
#endif

#include <hwy/highway.h>

#include <array>
#include <cstdint>
#include <type_traits>

#include "cpu/rows/sparse_rows.hpp"

HWY_BEFORE_NAMESPACE();
namespace lyre::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Up to kMost floats. Scalable vectors have no size at compile time, but always hold four.
template <std::size_t kMost>
using FloatsUpTo = hn::CappedTag<float, HWY_HAVE_SCALABLE ? 4 : kMost>;

/// Draws among weights that arrive a vector at a time. They are summed down the columns, and the columns'
/// totals are scanned once; a draw then picks a column and searches only that. No step of it branches on
/// the weights, so the processor can overlap the draws of several tokens.
///
/// Weights may be 32-bit integers, if no column overflows.
template <typename Floats, typename Weight = float>
class ColumnSums {
 public:
  static constexpr std::uint32_t kWidth = hn::MaxLanes(Floats());
  static constexpr std::uint32_t kNone = ~0U;

  /// `running` has room for every weight, and is aligned to a vector.
  void use(Weight* running) { running_ = running; }

  /// Sums `steps` vectors, at least one. add_step(first index, sum) returns the sum with one more in it.
  template <typename AddStep>
  HWY_INLINE void sum(std::uint32_t steps, AddStep add_step) {
    Weight* const running = running_;
    auto sum = add_step(0U, hn::Zero(Weights()));
#pragma GCC unroll 1
    for (std::size_t first = kWidth; first < std::size_t{steps} * kWidth; first += kWidth) {
      hn::Store(sum, Weights(), running + first - kWidth);
      sum = add_step(first, sum);
    }
    steps_ = steps;
    if constexpr (std::is_same_v<Weight, float>) {
      hn::Store(sum, Floats(), through_.data());
    } else {
      hn::Store(hn::ConvertTo(Floats(), sum), Floats(), through_.data());
    }
  }

  /// The same unrolled, for find_in_few().
  template <std::uint32_t kSteps, typename AddStep>
  HWY_INLINE void sum_few(AddStep add_step) {
    float* const running = running_;
    auto sum = add_step(0U, hn::Zero(Floats()));
#pragma GCC unroll 8
    for (std::size_t first = kWidth; first < std::size_t{kSteps} * kWidth; first += kWidth) {
      hn::Store(sum, Floats(), running + first - kWidth);
      sum = add_step(first, sum);
    }
    hn::Store(sum, Floats(), through_.data());
  }

  /// Follows sum(). It is a long chain of few instructions, best run for several tokens side by side.
  HWY_INLINE void scan() {
    const auto columns = through();
    const auto sums = prefix_sums(columns);
    hn::Store(sums, Floats(), through_.data());
    hn::Store(hn::Sub(sums, columns), Floats(), before_.data());
  }

  [[nodiscard]] HWY_INLINE float total() const { return through_.back(); }

  /// The index of the weight under `point`, or kNone if the point is past them all.
  [[nodiscard]] HWY_INLINE std::uint32_t find(float point) const {
    const std::uint32_t passed = count_up_to(through(), hn::Set(Floats(), point));
    std::uint32_t index = passed % kWidth;
    if (steps_ > 1) {
      const auto rest = static_cast<Weight>(point - before_[index]);
      // Bisection: the sums rise down a column. A compiler may make a branch of `?:`.
      for (std::uint32_t left = steps_; left > 1; left -= left / 2) {
        const std::uint32_t ahead = left / 2 * kWidth;
        index += ahead & (0U - static_cast<std::uint32_t>(running_[index + ahead - kWidth] <= rest));
      }
    }
    return index | (0U - (passed / kWidth));
  }

  /// The sum of the weights that come before one that find() gave.
  [[nodiscard]] HWY_INLINE float before(std::uint32_t index) const {
    const auto is_below = static_cast<std::uint32_t>(index >= kWidth);
    return before_[index % kWidth] +
           static_cast<float>(running_[index - (is_below * kWidth)] * static_cast<Weight>(is_below));
  }

  /// As find() for a few steps, which compares the point with the end of every weight.
  template <std::uint32_t kSteps>
  [[nodiscard]] HWY_INLINE std::uint32_t find_in_few(float point) const {
    const auto points = hn::Set(Floats(), point);
    const auto rest = hn::Sub(points, hn::Load(Floats(), before_.data()));
    std::uint32_t passed = count_up_to(through(), points);
    for (std::uint32_t step = 0; step + 1 < kSteps; ++step)
      passed += count_up_to(hn::Load(Floats(), running_ + (step * kWidth)), rest);
    return ((passed % kSteps * kWidth) + (passed / kSteps)) | (0U - (passed / (kSteps * kWidth)));
  }

 private:
  using Weights = hn::Rebind<Weight, Floats>;

  [[nodiscard]] HWY_INLINE hn::Vec<Floats> through() const { return hn::Load(Floats(), through_.data()); }
  HWY_INLINE static std::uint32_t count_up_to(hn::Vec<Floats> values, hn::Vec<Floats> limits) {
    return static_cast<std::uint32_t>(hn::CountTrue(Floats(), hn::Le(values, limits)));
  }

  template <std::uint32_t kShift = 1>
  HWY_INLINE static hn::Vec<Floats> prefix_sums(hn::Vec<Floats> values) {
    if constexpr (kShift >= kWidth) {
      return values;
#if HWY_TARGET != HWY_SCALAR
    } else if constexpr (kWidth == 8) {
      // Shuffles within the halves of a vector are several times as quick as those across them.
      values = hn::Add(values, hn::ShiftLeftLanes<1>(Floats(), values));
      values = hn::Add(values, hn::ShiftLeftLanes<2>(Floats(), values));
      const hn::Half<Floats> half;
      return hn::Add(values,
                     hn::Combine(Floats(), hn::Broadcast<3>(hn::LowerHalf(half, values)), hn::Zero(half)));
#endif
    } else {
      struct Shift {
        std::array<std::int32_t, kWidth> from{};
        std::array<float, kWidth> factor{};
      };
      alignas(64) static constexpr Shift kTable = [] {
        Shift shift;
        for (std::uint32_t column = kShift; column < kWidth; ++column) {
          shift.from[column] = static_cast<std::int32_t>(column - kShift);
          shift.factor[column] = 1;
        }
        return shift;
      }();
      const auto shifted = hn::TableLookupLanes(values, hn::SetTableIndices(Floats(), kTable.from.data()));
      return prefix_sums<2 * kShift>(hn::MulAdd(shifted, hn::Load(Floats(), kTable.factor.data()), values));
    }
  }

  /// The total through each column, and before it.
  alignas(sizeof(float) * kWidth) std::array<float, kWidth> through_{};
  std::array<float, kWidth> before_{};
  Weight* running_ = nullptr;
  std::uint32_t steps_ = 0;
};

}  // namespace lyre::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
