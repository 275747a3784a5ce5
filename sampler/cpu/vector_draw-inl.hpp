// Vector code, compiled once for each instruction set. Highway's include guard toggles for that reason.
#if defined(LYRE_CPU_VECTOR_DRAW_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef LYRE_CPU_VECTOR_DRAW_INL
#undef LYRE_CPU_VECTOR_DRAW_INL
#else
#define LYRE_CPU_VECTOR_DRAW_INL
#endif

#include <hwy/highway.h>

#include <array>
#include <cstdint>
#include <utility>

#include "cpu/sparse_rows.hpp"

HWY_BEFORE_NAMESPACE();
namespace lyre::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

#ifndef WIDTH
#define WIDTH 16
#endif
// Scalable vectors have no size at compile time, but always hold four floats.
using Floats = hn::CappedTag<float, HWY_HAVE_SCALABLE ? 4 : WIDTH>;
using Ints = hn::RebindToSigned<Floats>;
inline constexpr std::uint32_t kWidth = hn::MaxLanes(Floats());

HWY_INLINE hn::Vec<Ints> load_ints(const std::uint16_t* cells) {
  return hn::PromoteTo(Ints(), hn::LoadU(hn::Rebind<std::uint16_t, Ints>(), cells));
}
HWY_INLINE hn::Vec<Ints> load_ints(const std::int32_t* cells) { return hn::LoadU(Ints(), cells); }

/// table[topic] for a vector of topics. Single loads take half the time of a gather instruction on AMD
/// processors, and are not slowed by the microcode that guards Intel's against Downfall.
template <std::size_t... kColumn>
HWY_INLINE hn::Vec<Floats> look_up(const float* table, const Topic* topics,
                                   std::index_sequence<kColumn...> /*columns*/) {
#ifdef GATHER
  return hn::GatherIndex(Floats(), table, load_ints(topics));
#else
  using Packed [[gnu::vector_size(sizeof(float) * kWidth)]] = float;
  const Packed values{table[topics[kColumn]]...};
  return hn::LoadU(Floats(), reinterpret_cast<const float*>(&values));
#endif
}

template <std::uint32_t kShift = 1>
HWY_INLINE hn::Vec<Floats> prefix_sums(hn::Vec<Floats> values) {
  if constexpr (kShift >= kWidth) {
    return values;
  } else {
    const auto from = hn::Max(hn::Iota(Ints(), -static_cast<std::int32_t>(kShift)), hn::Zero(Ints()));
    const auto shifted = hn::TableLookupLanes(values, hn::IndicesFromVec(Floats(), from));
    return prefix_sums<2 * kShift>(
        hn::Add(values, hn::IfThenZeroElse(hn::FirstN(Floats(), kShift), shifted)));
  }
}

/// Draws among weights that arrive a vector at a time. They are summed down the columns, and the columns'
/// totals are scanned once; a draw then picks a column and searches only that. No step of it branches on
/// the weights, so the processor can overlap the draws of several tokens.
class ColumnSums {
 public:
  static constexpr std::uint32_t kNone = ~0U;

  /// `running` has room for every weight, and is aligned to a vector.
  void use(float* running) { running_ = running; }

  /// Records the sum of the vectors up to and including number `step`.
  HWY_INLINE void record(std::uint32_t step, hn::Vec<Floats> sum) {
    hn::Store(sum, Floats(), running_ + (static_cast<std::size_t>(step) * kWidth));
  }
  HWY_INLINE void finish(std::uint32_t steps, hn::Vec<Floats> sum) {
    steps_ = steps;
    hn::Store(prefix_sums(sum), Floats(), &through_[kBlock]);
  }

  [[nodiscard]] HWY_INLINE float total() const { return through_[kBlock + kWidth - 1]; }

  /// The index of the weight under `point`, or kNone if the point is past them all.
  [[nodiscard]] HWY_INLINE std::uint32_t find(float point) const {
    const auto passed = static_cast<std::uint32_t>(
        hn::CountTrue(Floats(), hn::Le(hn::Load(Floats(), &through_[kBlock]), hn::Set(Floats(), point))));
    const std::uint32_t column = passed % kWidth;
    const float rest = point - through_[kBlock + column - 1];
    std::uint32_t step = 0;
    const float* sum = running_ + column;
#pragma GCC unroll 1
    for (std::uint32_t left = steps_ - 1; left > 0; --left, sum += kWidth) step += *sum <= rest ? 1 : 0;
    return ((step * kWidth) + column) | (0U - (passed / kWidth));
  }

 private:
  /// A block of zeros, then the total through each column.
  alignas(64) std::array<float, 2 * std::size_t{kBlock}> through_{};
  float* running_ = nullptr;
  std::uint32_t steps_ = 0;
};

}  // namespace lyre::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
