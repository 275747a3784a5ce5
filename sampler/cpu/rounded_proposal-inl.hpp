// Vector code, compiled once for each instruction set. Highway's include guard toggles for that reason.
#if defined(LYRE_CPU_ROUNDED_PROPOSAL_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef LYRE_CPU_ROUNDED_PROPOSAL_INL
#undef LYRE_CPU_ROUNDED_PROPOSAL_INL
#else
#define LYRE_CPU_ROUNDED_PROPOSAL_INL
#endif

#include <hwy/highway.h>

#include <bit>
#include <cstdint>

#include "cpu/dense_proposal-inl.hpp"

// Elsewhere Highway does not say which products are added together.
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
HWY_BEFORE_NAMESPACE();
namespace lyre::cpu::HWY_NAMESPACE {

/// A DenseProposal for many topics. Both factors of the formula are rounded up to 15-bit integers, which one
/// instruction multiplies and adds in pairs. The point is then placed among the true weights of the pair
/// that it fell on, and what rounding added is a failed proposal: about K in 30,000.
class RoundedProposal : public DenseTokens {
 public:
  static bool suits(const Rows& rows, const TopicScales& scales) {
    const RowPriors& priors = scales.priors();
    // Measured: with fewer topics, keeping the levels costs more than they save.
    constexpr std::size_t kFewestTopics = Sums::kWidth == 16 ? 256 : RowPriors::kFewestRounded;
    return scales.topics() >= kFewestTopics && !priors.rounded.empty() &&
           rows.longest() + priors.inner_sum <= kMostLevel;
  }

  RoundedProposal(Rows& rows, const TopicScales& scales, Scratch& scratch)
      : DenseTokens(rows, scales, scratch),
        lengths_(rows.lengths()),
        prior_sum_(scales.priors().inner_sum),
        steps_((topics() + (2 * Sums::kWidth) - 1) / (2 * Sums::kWidth)) {
    for (std::size_t lane = 0; lane < kLanes; ++lane)
      sums_.use(lane, reinterpret_cast<std::int32_t*>(scratch.running_sums[lane].data()));
  }

  template <bool kReadOnly>
  HWY_INLINE void begin(std::size_t lane, const auto* inner_rows, Topic own) {
    DenseTokens::begin<kReadOnly>(lane, inner_rows, own);
    levels(lane).update(counts(lane), own, scales());
    // The most that keeps the row's factors within 15 bits together, so that no sum overflows.
    shifts_[lane] = std::countl_zero(lengths_[*inner_rows] + prior_sum_) - std::countl_zero(kMostLevel);
  }

  HWY_INLINE void propose(LaneSet lanes, const float* uniforms, TurnNumbers /*more*/,
                          ByLane<std::uint32_t>& proposed) {
    const std::int16_t* const rounded_priors = scales().priors().rounded.data();
    for (const std::size_t lane : lanes) {
      if (HWY_UNLIKELY(levels(lane).stale())) set_levels(lane);
      const int shift = shifts_[lane];
      factors_[lane] = levels(lane).scale() * static_cast<float>(1 << shift);
      const auto* const cells = reinterpret_cast<const std::int16_t*>(this->cells(lane));
      const std::int16_t* const priors = rounded_priors + (shift * stride());
      const std::int16_t* const outer = levels(lane).data();
      const hn::Repartition<std::int16_t, Floats> pairs;
      sums_.sum(lane, steps_, [&](std::size_t first, hn::Vec<Ints> sum) HWY_ATTR {
        const auto load = [&](const std::int16_t* row)
                              HWY_ATTR { return hn::Load(pairs, row + (2 * first)); };
        const auto inner = hn::Add(hn::ShiftLeftSame(load(cells), shift), load(priors));
        auto unused = hn::Zero(Ints());
        return hn::ReorderWidenMulAccumulate(Ints(), inner, load(outer), sum, unused);
      });
    }
    sums_.pick(uniforms);
    for (const std::size_t lane : lanes) proposed[lane] = sums_.find(lane, steps_);
    for (const std::size_t lane : lanes) proposed[lane] = place(lane, proposed[lane]);
  }

  Topic propose_again(std::size_t lane, Random& random) {
    sums_.pick_again(lane, unit_float(random.next()));
    return place(lane, sums_.find(lane, steps_));
  }

  HWY_INLINE void put(std::size_t lane, Topic topic) {
    DenseTokens::put(lane, topic);
    levels(lane).update(counts(lane), topic, scales());
  }

 private:
  using Floats = FloatsUpTo<kBlock>;
  using Ints = hn::RebindToSigned<Floats>;
  using Sums = TurnSums<Floats, std::int32_t>;
  static constexpr std::uint32_t kMostLevel = (1U << RowPriors::kLevelBits) - 1;

  HWY_NOINLINE void set_levels(std::size_t lane) { levels(lane).set(counts(lane), scales()); }

  /// Within a pair. Topic K if the point is on what rounding added.
  [[nodiscard]] HWY_INLINE Topic place(std::size_t lane, std::uint32_t pair) const {
    const auto weight = [&](std::size_t topic) {
      return (static_cast<float>(cells(lane)[topic]) + scales().priors().inner[topic]) *
             OuterLevels::weight(counts(lane), topic, scales());
    };
    const std::uint32_t topic = 2 * pair;
    const float rest = sums_.rest_within(lane, pair);
    const float first = weight(topic);
    const float both = first + weight(topic + 1);
    if (HWY_UNLIKELY(rest >= both * factors_[lane] || both == 0)) return static_cast<Topic>(topics());
    return static_cast<Topic>(topic + static_cast<std::uint32_t>(rest >= first * factors_[lane]));
  }

  Sums sums_;
  const Rows::Cell* lengths_;
  std::uint32_t prior_sum_;
  std::uint32_t steps_;
  ByLane<int> shifts_{};
  ByLane<float> factors_{};  ///< From the formula to the sums.
};

}  // namespace lyre::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
