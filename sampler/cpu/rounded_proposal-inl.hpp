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
class RoundedProposal : public DenseToken {
 public:
  static bool suits(const Rows& rows, const TopicScales& scales) {
    const RowPriors& priors = scales.priors();
    // Measured: with fewer topics, keeping the levels costs more than they save.
    constexpr std::size_t kFewestTopics = Sums::kWidth == 16 ? 256 : RowPriors::kFewestRounded;
    return scales.topics() >= kFewestTopics && !priors.rounded.empty() &&
           rows.longest() + priors.inner_sum <= kMostLevel;
  }

  struct Shared : DenseToken::Shared {
    Shared(Rows& rows, const TopicScales& all_scales)
        : DenseToken::Shared(rows, all_scales),
          scales(all_scales),
          lengths(rows.lengths()),
          rounded_priors(all_scales.priors().rounded.data()),
          prior_sum(all_scales.priors().inner_sum) {}

    const TopicScales& scales;
    const Rows::Cell* lengths;
    const std::int16_t* rounded_priors;
    std::uint32_t prior_sum;
  };

  void use(Scratch& scratch) {
    DenseToken::use(scratch);
    sums_.use(reinterpret_cast<std::int32_t*>(scratch.running_sums.data()));
  }

  HWY_INLINE void begin(const Shared& shared, std::uint32_t inner_row, Topic own, bool read_only,
                        OuterRow& outer) {
    DenseToken::begin(shared, inner_row, own, read_only, outer);
    outer.levels().update(outer.counts(), own, shared.scales);
    // The most that keeps the row's factors within 15 bits together, so that no sum overflows.
    shift_ = std::countl_zero(shared.lengths[inner_row] + shared.prior_sum) - std::countl_zero(kMostLevel);
  }

  HWY_INLINE void weigh(const Shared& shared, OuterRow& outer) {
    if (HWY_UNLIKELY(outer.levels().stale())) set_levels(outer, shared.scales);
    scale_ = outer.levels().scale() * static_cast<float>(1 << shift_);
    const auto* const cells = reinterpret_cast<const std::int16_t*>(this->cells());
    const std::int16_t* const priors = shared.rounded_priors + (shift_ * shared.stride);
    const std::int16_t* const levels = outer.levels().data();
    const hn::Repartition<std::int16_t, Floats> pairs;
    const int shift = shift_;
    const std::uint32_t steps = (shared.topics + (2 * Sums::kWidth) - 1) / (2 * Sums::kWidth);
    sums_.sum(steps, [&](std::size_t first, hn::Vec<Ints> sum) HWY_ATTR {
      const auto load = [&](const std::int16_t* row) HWY_ATTR { return hn::Load(pairs, row + (2 * first)); };
      const auto inner = hn::Add(hn::ShiftLeftSame(load(cells), shift), load(priors));
      auto unused = hn::Zero(Ints());
      return hn::ReorderWidenMulAccumulate(Ints(), inner, load(levels), sum, unused);
    });
  }

  HWY_INLINE void scan() { sums_.scan(); }
  HWY_INLINE void pick(float uniform) {
    const float point = uniform * sums_.total();
    pair_ = sums_.find(point);
    if (HWY_LIKELY(pair_ != Sums::kNone)) rest_ = point - sums_.before(pair_);
  }

  /// The topic picked, or topic K for a proposal that failed.
  HWY_INLINE Topic picked(const Shared& shared, OuterRow& outer) const {
    if (HWY_UNLIKELY(pair_ == Sums::kNone)) return static_cast<Topic>(shared.topics);
    const auto weight = [&](std::size_t topic) {
      return (static_cast<float>(cells()[topic]) + shared.inner_priors[topic]) *
             OuterLevels::weight(outer.counts(), topic, shared.scales);
    };
    const std::uint32_t topic = 2 * pair_;
    const float first = weight(topic);
    const float both = first + weight(topic + 1);
    if (HWY_UNLIKELY(rest_ >= both * scale_ || both == 0)) return static_cast<Topic>(shared.topics);
    return static_cast<Topic>(topic + static_cast<std::uint32_t>(rest_ >= first * scale_));
  }

  HWY_INLINE void put(const Shared& shared, Topic topic, OuterRow& outer) {
    DenseToken::put(shared, topic, outer);
    outer.levels().update(outer.counts(), topic, shared.scales);
  }

 private:
  using Floats = FloatsUpTo<kBlock>;
  using Ints = hn::RebindToSigned<Floats>;
  using Sums = ColumnSums<Floats, std::int32_t>;
  static constexpr std::uint32_t kMostLevel = (1U << RowPriors::kLevelBits) - 1;

  HWY_NOINLINE static void set_levels(OuterRow& outer, const TopicScales& scales) {
    outer.levels().set(outer.counts(), scales);
  }

  Sums sums_;
  int shift_ = 0;
  float scale_ = 0;  ///< From the formula to the sums.
  std::uint32_t pair_ = 0;
  float rest_ = 0;  ///< Of the point, within the pair.
};

}  // namespace lyre::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
