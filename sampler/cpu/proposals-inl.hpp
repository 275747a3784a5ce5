// Vector code, compiled once for each instruction set. Highway's include guard toggles for that reason.
#if defined(LYRE_CPU_PROPOSALS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef LYRE_CPU_PROPOSALS_INL
#undef LYRE_CPU_PROPOSALS_INL
#else
#define LYRE_CPU_PROPOSALS_INL
#endif

#include <hwy/highway.h>

#include "cpu/dense_rows.hpp"
#include "cpu/outer_row.hpp"
#include "cpu/sparse_rows.hpp"
#include "cpu/vector_draw-inl.hpp"

// A Proposal<Rows> holds one token while it is sampled, and knows how to weigh topics against that kind of
// inner row. Its steps are: take the token out, weigh, pick (again after a rejection), and put it back.

HWY_BEFORE_NAMESPACE();
namespace lyre::cpu::HWY_NAMESPACE {

template <typename Rows>
class Proposal;

/// SparseLDA. The large bucket, inner_k * weight_k over the inner row's topics, is summed here; the outer
/// row keeps the two small ones.
template <typename Cell>
class Proposal<SparseRows<Cell>> {
  using Rows = SparseRows<Cell>;

 public:
  ColumnSums sums;
  std::uint32_t inner_row = 0;
  Topic current = 0;

  HWY_INLINE static void prefetch(Rows& rows, const std::uint32_t* upcoming) {
    __builtin_prefetch(&rows.header(upcoming[kLookAhead]));
    const std::uint32_t row = upcoming[kLookAhead / 2];
    const auto* blocks = rows.blocks(row);
    // A fixed count needs no branch. Longer rows set off the hardware's prefetcher.
    const std::uint32_t last = (rows.header(row).size - 1U) / kBlock;
#ifndef PF
#define PF 6
#endif
    for (std::uint32_t block = 0; block < PF; ++block) __builtin_prefetch(blocks + HWY_MIN(block, last));
  }

  HWY_INLINE void take(Rows& /*rows*/, OuterRow& outer, const TopicScales& scales) const {
    outer.take(current, scales);
  }

  HWY_INLINE void weigh(Rows& rows, const OuterRow& outer, const TopicScales& scales, float uniform) {
    const auto* blocks = rows.blocks(inner_row);
    const std::uint32_t steps = (rows.header(inner_row).size + kWidth - 1) / kWidth;
    const float* weights = outer.weights();
    const auto own_topic = hn::Set(Ints(), current);
    auto sum = hn::Zero(Floats());
    auto steps_past_own = hn::Zero(Ints());
    auto own_seen = hn::Zero(Ints());
    std::uint32_t step = 0;
    do {
      const auto& block = blocks[step * kWidth / kBlock];
      const std::uint32_t first = step * kWidth % kBlock;
      // All ones, which is -1, in the token's own entry.
      const auto own = hn::VecFromMask(Ints(), hn::Eq(load_ints(&block.topics[first]), own_topic));
      own_seen = hn::Or(own_seen, own);
      steps_past_own = hn::Sub(steps_past_own, own_seen);
      const auto counts = hn::ConvertTo(Floats(), hn::Add(load_ints(&block.counts[first]), own));
      sum =
          hn::MulAdd(counts, look_up(weights, &block.topics[first], std::make_index_sequence<kWidth>()), sum);
      sums.record(step, sum);
    } while (++step < steps);
    hn::Store(steps_past_own, Ints(), steps_past_own_.data());
    steps_ = steps;
    sums.finish(steps, sum);
    mass_ = sums.total() + static_cast<float>(outer.prior_mass(current, scales));
    pick(uniform);
  }

  HWY_INLINE void pick(float uniform) { slot_ = sums.find(uniform * mass_); }

  /// The topic picked; `random` is used if it fell in the small buckets.
  HWY_INLINE Topic picked(Rows& rows, const OuterRow& outer, const TopicScales& scales,
                          std::uint64_t bits) const {
    if (HWY_LIKELY(slot_ != ColumnSums::kNone)) return Rows::topic_at(rows.blocks(inner_row), slot_);
    return outer.draw_from_prior(static_cast<double>(scramble(bits) >> 11U) * 0x1p-53, current, scales);
  }
  void forget_pick() { slot_ = ColumnSums::kNone; }

  template <typename Visit>
  void for_each_other_token(Rows& rows, Visit visit) const {
    rows.for_each(inner_row,
                  [&](Topic topic, Count count) { visit(topic, count - (topic == current ? 1 : 0)); });
  }

  /// Returns TopicScales::move's answer.
  HWY_INLINE bool put(Topic topic, Rows& rows, OuterRow& outer, TopicScales& scales) const {
    outer.put(topic, scales);
    if (topic == current) return false;
    rows.move(inner_row, own_slot(), slot_ != ColumnSums::kNone ? slot_ : find_or_add(topic, rows));
    outer.note_move(current, topic, scales);
    return scales.move(current, topic);
  }

 private:
  [[nodiscard]] HWY_INLINE std::uint32_t own_slot() const {
    const auto column = static_cast<std::uint32_t>(
        hn::FindKnownFirstTrue(Ints(), hn::Gt(hn::Load(Ints(), steps_past_own_.data()), hn::Zero(Ints()))));
    return ((steps_ - static_cast<std::uint32_t>(steps_past_own_[column])) * kWidth) + column;
  }

  HWY_INLINE std::uint32_t find_or_add(Topic topic, Rows& rows) const {
    const auto* blocks = rows.blocks(inner_row);
    for (std::uint32_t slot = 0; slot < steps_ * kWidth; slot += kWidth) {
      const auto topics = load_ints(&blocks[slot / kBlock].topics[slot % kBlock]);
      const auto column = hn::FindFirstTrue(Ints(), hn::Eq(topics, hn::Set(Ints(), topic)));
      if (column >= 0) return slot + static_cast<std::uint32_t>(column);
    }
    return rows.add_slot(inner_row, topic);
  }

  alignas(64) std::array<std::int32_t, kBlock> steps_past_own_{};
  std::uint32_t steps_ = 0;
  std::uint32_t slot_ = 0;
  float mass_ = 0;
};

/// The whole formula for every topic, in one bucket.
template <>
class Proposal<DenseRows> {
 public:
  ColumnSums sums;
  std::uint32_t inner_row = 0;
  Topic current = 0;

  HWY_INLINE static void prefetch(DenseRows& rows, const std::uint32_t* upcoming) {
    constexpr std::size_t kCellsInLine = 32;
    const DenseRows::Cell* cells = rows.cells(upcoming[kLookAhead / 2]);
    for (std::size_t cell = 0; cell < rows.stride() + kBlock; cell += kCellsInLine)
      __builtin_prefetch(cells + cell);
  }

  HWY_INLINE void take(DenseRows& rows, OuterRow& outer, const TopicScales& scales) const {
    outer.take(current, scales);
    --rows.cells(inner_row)[current];
  }

  HWY_INLINE void weigh(DenseRows& rows, const OuterRow& outer, const TopicScales& scales, float uniform) {
    const DenseRows::Cell* cells = rows.cells(inner_row);
    const float* priors = scales.priors().inner.data();
    const float* weights = outer.weights();
    const auto steps = static_cast<std::uint32_t>((scales.topics() + kWidth - 1) / kWidth);
    auto sum = hn::Zero(Floats());
    for (std::uint32_t step = 0, first = 0; step < steps; ++step, first += kWidth) {
      const auto counts = hn::ConvertTo(Floats(), load_ints(cells + first));
      sum = hn::MulAdd(hn::Add(counts, hn::LoadU(Floats(), priors + first)),
                       hn::Load(Floats(), weights + first), sum);
      sums.record(step, sum);
    }
    sums.finish(steps, sum);
    pick(uniform);
  }

  HWY_INLINE void pick(float uniform) { picked_ = sums.find(uniform * sums.total()); }

  HWY_INLINE Topic picked(DenseRows& /*rows*/, const OuterRow& /*outer*/, const TopicScales& scales,
                          std::uint64_t /*bits*/) const {
    return static_cast<Topic>(HWY_MIN(picked_, scales.topics()));
  }
  void forget_pick() {}

  template <typename Visit>
  void for_each_other_token(DenseRows& rows, Visit visit) const {
    rows.for_each(inner_row, visit);
  }

  // A token that stays does the same few writes as one that moves, which is cheaper than guessing which.
  HWY_INLINE bool put(Topic topic, DenseRows& rows, OuterRow& outer, TopicScales& scales) const {
    outer.put(topic, scales);
    outer.mark(topic);
    ++rows.cells(inner_row)[topic];
    return scales.move(current, topic);
  }

 private:
  std::uint32_t picked_ = 0;
};

}  // namespace lyre::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
