// Vector code, compiled once for each instruction set. Highway's include guard toggles for that reason.
#if defined(LYRE_CPU_TURN_SUMS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef LYRE_CPU_TURN_SUMS_INL
#undef LYRE_CPU_TURN_SUMS_INL
#else
#define LYRE_CPU_TURN_SUMS_INL
#endif

#include <hwy/highway.h>

#include <array>
#include <bit>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "cpu/lane_set.hpp"

HWY_BEFORE_NAMESPACE();
namespace lyre::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Up to kMost floats. Scalable vectors have no size at compile time, but always hold four.
template <std::size_t kMost>
using FloatsUpTo = hn::CappedTag<float, HWY_HAVE_SCALABLE ? 4 : kMost>;

/// A vector as the compiler's own type. Unlike a scalable one, it can be built from its values and be a
/// member.
template <typename Floats>
using Packed [[gnu::vector_size(sizeof(float) * hn::MaxLanes(Floats()))]] = float;

template <typename Floats>
HWY_INLINE hn::Vec<Floats> unpack(Floats tag, const Packed<Floats>& values) {
  return hn::LoadU(tag, reinterpret_cast<const float*>(&values));
}

/// A vector of value(0), value(1) and so on. Single loads take half the time of a gather instruction on AMD
/// processors, and are not slowed by the microcode that guards Intel's against Downfall.
template <typename Floats, typename Value>
HWY_INLINE hn::Vec<Floats> collect(Floats tag, Value value) {
  return [&]<std::size_t... kIndex>(std::index_sequence<kIndex...> /*indices*/) HWY_ATTR {
    return unpack(tag, Packed<Floats>{value(kIndex)...});
  }(std::make_index_sequence<hn::MaxLanes(Floats())>());
}

using Across = FloatsUpTo<kLanes>;  ///< Has a value from each of several lanes.

/// test(Across(), first) gives a mask for the lanes from `first` on.
template <typename Test>
HWY_INLINE LaneSet lanes_where(Test test) {
  LaneSet lanes;
  for (std::size_t first = 0; first < kLanes; first += hn::Lanes(Across())) {
    std::array<std::uint8_t, 8> bits{};
    hn::StoreMaskBits(Across(), test(Across(), first), bits.data());
    lanes.bits |= std::uint32_t{bits[0]} << first;
  }
  return lanes;
}

/// Draws for all lanes at once, among weights that arrive a vector at a time.
///
/// A lane's weights are summed down the columns. The columns' totals are then transposed, so that one
/// instruction does a step of the search for every lane, and a lane goes on to search only its own column.
/// Nothing branches on the weights. They may be 32-bit integers, if no column overflows.
template <typename Floats, typename Weight = float>
class TurnSums {
  using Weights = hn::Rebind<Weight, Floats>;

 public:
  static constexpr std::uint32_t kWidth = hn::MaxLanes(Floats());

  /// `running` has room for every weight, and is aligned to a vector.
  void use(std::size_t lane, Weight* running) { running_[lane] = running; }

  /// Sums `steps` vectors, at least one. add_step(first index, sum) returns the sum with one more in it.
  template <typename AddStep>
  HWY_INLINE void sum(std::size_t lane, std::uint32_t steps, AddStep add_step) {
    Weight* const running = running_[lane];
    auto sum = add_step(0U, hn::Zero(Weights()));
#pragma GCC unroll 2
    for (std::size_t first = kWidth; first < std::size_t{steps} * kWidth; first += kWidth) {
      hn::Store(sum, Weights(), running + first - kWidth);
      sum = add_step(first, sum);
    }
    if constexpr (std::is_same_v<Weight, float>) {
      hn::Store(sum, Floats(), columns_[lane].data());
    } else {
      hn::Store(hn::ConvertTo(Floats(), sum), Floats(), columns_[lane].data());
    }
  }

  /// The same unrolled.
  template <std::uint32_t kSteps, typename AddStep>
  HWY_INLINE void sum_few(std::size_t lane, AddStep add_step) {
    float* const running = running_[lane];
    auto sum = add_step(0U, hn::Zero(Floats()));
#pragma GCC unroll 8
    for (std::size_t first = kWidth; first < std::size_t{kSteps} * kWidth; first += kWidth) {
      hn::Store(sum, Floats(), running + first - kWidth);
      sum = add_step(first, sum);
    }
    hn::Store(sum, Floats(), columns_[lane].data());
  }

  /// The same a step at a time: in order, after a clear().
  HWY_INLINE void clear(std::size_t lane) { hn::Store(hn::Zero(Floats()), Floats(), columns_[lane].data()); }
  [[nodiscard]] HWY_INLINE hn::Vec<Floats> so_far(std::size_t lane) const {
    return hn::Load(Floats(), columns_[lane].data());
  }
  HWY_INLINE void set_through(std::size_t lane, std::size_t step, hn::Vec<Floats> sum) {
    hn::Store(sum, Floats(), running_[lane] + (step * kWidth));
    hn::Store(sum, Floats(), columns_[lane].data());
  }

  /// Places each lane's uniform draw among its weights, and any `others` that follow them. Returns the lanes
  /// whose points are past the weights. Those are left in the last column.
  HWY_INLINE LaneSet pick(const float* uniforms, const float* others = nullptr) {
    return lanes_where([&](Across /*tag*/, std::size_t first) HWY_ATTR {
      std::array<std::array<float, hn::MaxLanes(Across())>, kWidth> through;
      auto total = hn::Zero(Across());
      for_each_column(first, [&](std::size_t column, hn::Vec<Across> weights) HWY_ATTR {
        total = column == 0 ? weights : hn::Add(total, weights);
        hn::StoreU(total, Across(), through[column].data());
      });
      const auto whole = others == nullptr ? total : hn::Add(total, hn::LoadU(Across(), others + first));
      const auto point = hn::Mul(hn::LoadU(Across(), uniforms + first), whole);
      const hn::RebindToSigned<Across> ints;
      auto passed = hn::Zero(ints);
      auto before = hn::Zero(Across());
#pragma GCC unroll 16
      for (std::size_t column = 0; column + 1 < kWidth; ++column) {
        const auto end = hn::LoadU(Across(), through[column].data());
        const auto is_passed = hn::Le(end, point);
        passed = hn::Sub(passed, hn::BitCast(ints, hn::VecFromMask(Across(), is_passed)));
        before = hn::IfThenElse(is_passed, end, before);
      }
      hn::StoreU(passed, ints, picked_columns_.data() + first);
      hn::StoreU(hn::Sub(point, before), Across(), rests_.data() + first);
      return hn::Le(total, point);
    });
  }

  /// For one lane: zero, and then the total through each column.
  using Ends = std::array<float, kWidth + 1>;
  [[nodiscard]] HWY_INLINE Ends ends_of(std::size_t lane) const {
    Ends ends{};
#pragma GCC unroll 16
    for (std::size_t column = 0; column < kWidth; ++column)
      ends[column + 1] = ends[column] + columns_[lane][column];
    return ends;
  }
  HWY_INLINE void pick_one(std::size_t lane, const Ends& ends, float point) {
    std::int32_t passed = 0;
#pragma GCC unroll 16
    for (std::size_t column = 1; column < kWidth; ++column) passed += ends[column] <= point ? 1 : 0;
    picked_columns_[lane] = passed;
    rests_[lane] = point - ends[passed];
  }
  HWY_INLINE void pick_again(std::size_t lane, float uniform) {
    const Ends ends = ends_of(lane);
    pick_one(lane, ends, uniform * ends.back());
  }

  /// The index of the weight that was picked, by bisection. After set_through() it may be told to take at
  /// least kHalvings, so that a number of steps that varies up to 2^kHalvings is not mispredicted.
  template <std::uint32_t kHalvings = 0>
  [[nodiscard]] HWY_INLINE std::uint32_t find(std::size_t lane, std::uint32_t steps) const {
    const Weight* const running = running_[lane];
    const std::int32_t rest = ordered(static_cast<Weight>(rests_[lane]));
    std::size_t index = static_cast<std::uint32_t>(picked_columns_[lane]);
    const auto halve = [&](std::size_t ahead) {
      // A compiler may make a branch of `?:`.
      index += ahead & (0 - static_cast<std::size_t>(ordered(running[index + ahead - kWidth]) <= rest));
    };
    if (kHalvings == 0) {
      for (; steps > 1; steps -= steps / 2) halve(std::size_t{steps / 2} * kWidth);
      return static_cast<std::uint32_t>(index);
    }
    for (; HWY_UNLIKELY(steps > (1U << kHalvings)); steps -= steps / 2)
      halve(std::size_t{steps / 2} * kWidth);
    const std::size_t last = index + (std::size_t{steps - 1} * kWidth);
#pragma GCC unroll 4
    for (std::size_t ahead = (kWidth << kHalvings) / 2; ahead >= kWidth; ahead /= 2) {
      const std::size_t probe = HWY_MIN(index + ahead - kWidth, last);
      index += ahead & (0 - static_cast<std::size_t>(ordered(running[probe]) <= rest));
    }
    return static_cast<std::uint32_t>(HWY_MIN(index, last));
  }

  /// As find() for a few steps and all lanes. No index is over `most`.
  template <std::uint32_t kSteps>
  HWY_INLINE void find_in_few(std::uint32_t most, ByLane<std::uint32_t>& found) const {
    const hn::RebindToSigned<Across> ints;
    for (std::size_t first = 0; first < kLanes; first += hn::Lanes(Across())) {
      const auto rests = hn::LoadU(Across(), rests_.data() + first);
      auto steps = hn::Zero(ints);
#pragma GCC unroll 8
      for (std::size_t step = 0; step + 1 < kSteps; ++step) {
        const auto ends = collect(Across(), [&](std::size_t lane) {
          return running_[first + lane][(step * kWidth) + picked_columns_[first + lane]];
        });
        steps = hn::Sub(steps, hn::BitCast(ints, hn::VecFromMask(Across(), hn::Le(ends, rests))));
      }
      const auto index = hn::Add(hn::ShiftLeft<std::countr_zero(kWidth)>(steps),
                                 hn::LoadU(ints, picked_columns_.data() + first));
      hn::StoreU(hn::Min(index, hn::Set(ints, static_cast<std::int32_t>(most))), ints,
                 reinterpret_cast<std::int32_t*>(found.data() + first));
    }
  }

  /// How far the point is into the weight that find() gave.
  [[nodiscard]] HWY_INLINE float rest_within(std::size_t lane, std::uint32_t index) const {
    const auto is_below = static_cast<std::uint32_t>(index >= kWidth);
    return rests_[lane] -
           static_cast<float>(running_[lane][index - (is_below * kWidth)] * static_cast<Weight>(is_below));
  }

 private:
  /// Floats that are not negative are in the order of their bits.
  static std::int32_t ordered(Weight weight) { return std::bit_cast<std::int32_t>(weight); }

  /// Calls visit(column, its totals in the lanes from `first` on), in order.
  template <typename Visit>
  HWY_INLINE void for_each_column(std::size_t first, Visit visit) const {
#if HWY_TARGET == HWY_SCALAR
    visit(0, hn::Set(Across(), columns_[first][0]));
#else
#pragma GCC unroll 4
    for (std::size_t column = 0; column < kWidth; column += 4) {
      const auto four = [&](std::size_t lane) HWY_ATTR {
        const auto low = hn::Load(FloatsUpTo<4>(), columns_[first + lane].data() + column);
        if constexpr (hn::MaxLanes(Across()) == 4) {
          return low;
        } else {
          return hn::Combine(Across(), hn::Load(FloatsUpTo<4>(), columns_[lane + 4].data() + column), low);
        }
      };
      const auto even_low = hn::InterleaveLower(Across(), four(0), four(2));
      const auto odd_low = hn::InterleaveLower(Across(), four(1), four(3));
      const auto even_high = hn::InterleaveUpper(Across(), four(0), four(2));
      const auto odd_high = hn::InterleaveUpper(Across(), four(1), four(3));
      visit(column, hn::InterleaveLower(Across(), even_low, odd_low));
      visit(column + 1, hn::InterleaveUpper(Across(), even_low, odd_low));
      visit(column + 2, hn::InterleaveLower(Across(), even_high, odd_high));
      visit(column + 3, hn::InterleaveUpper(Across(), even_high, odd_high));
    }
#endif
  }

  alignas(64) ByLane<std::array<float, kWidth>> columns_{};
  ByLane<std::int32_t> picked_columns_{};
  ByLane<float> rests_{};  ///< Of each point, within its column.
  ByLane<Weight*> running_{};
};

}  // namespace lyre::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
