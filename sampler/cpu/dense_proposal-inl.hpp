// Vector code, compiled once for each instruction set. Highway's include guard toggles for that reason.
#if defined(LYRE_CPU_DENSE_PROPOSAL_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef LYRE_CPU_DENSE_PROPOSAL_INL
#undef LYRE_CPU_DENSE_PROPOSAL_INL
#else
#define LYRE_CPU_DENSE_PROPOSAL_INL
#endif

#include <hwy/highway.h>

#include <cstdint>
#include <span>

#include "cpu/column_sums-inl.hpp"
#include "cpu/rows/dense_rows.hpp"
#include "cpu/rows/outer_row.hpp"
#include "cpu/scratch.hpp"

HWY_BEFORE_NAMESPACE();
namespace lyre::cpu::HWY_NAMESPACE {

/// One token while it is sampled against a dense inner row: the whole formula for every topic, in one
/// bucket. A token that stays does the same few writes as one that moves, so nothing is mispredicted.
class DenseProposal {
 public:
  using Rows = DenseRows;
  static constexpr bool kLeavesTokenIn = false;

  void use(Scratch& scratch) {
    sums_.use(scratch.running_sums.data());
    copy_ = reinterpret_cast<Rows::Cell*>(scratch.inner_row.data());
  }

  static std::size_t typical_lines(const Rows& rows) {
    return rows.stride() * sizeof(Rows::Cell) / kCacheLine;
  }

  HWY_INLINE static void prefetch(Rows& rows, const std::uint32_t* upcoming, std::size_t typical_lines) {
    prefetch_lines(rows.cells(upcoming[kLookAhead / 2]), typical_lines);
  }

  HWY_INLINE void begin(std::uint32_t inner_row, Topic own, Rows& rows, bool read_only, OuterRow& outer,
                        const TopicScales& scales) {
    cells_ = rows.cells(inner_row);
    if (read_only) {
      const Rows::Cell* const from = keeps_copy_ ? copy_ : cells_;
      Rows::Cell* const to = cells_ = copy_;
      const hn::CappedTag<Rows::Cell, HWY_HAVE_SCALABLE ? 8 : 2 * kBlock> tag;
      for (std::size_t first = 0, stride = rows.stride(); first < stride; first += hn::Lanes(tag)) {
        hn::Store(hn::Load(tag, from + first), tag, to + first);
      }
    }
    own_ = own;
    --cells_[own];
    outer.add(own, -1, scales);
  }

  HWY_INLINE void weigh(const OuterRow& outer, const TopicScales& scales) {
    const Rows::Cell* cells = cells_;
    const float* inner_priors = scales.priors().inner.data();
    const float* weights = outer.weights();
    const float* prior_weights = scales.prior_weights();
    const auto steps = static_cast<std::uint32_t>((scales.topics() + Sums::kWidth - 1) / Sums::kWidth);
    sums_.sum(steps, [=](std::uint32_t first, hn::Vec<Floats> sum) HWY_ATTR {
      const auto narrow = hn::LoadU(hn::Rebind<Rows::Cell, Floats>(), cells + first);
      const auto counts = hn::ConvertTo(Floats(), hn::PromoteTo(hn::RebindToSigned<Floats>(), narrow));
      return hn::MulAdd(
          hn::Add(counts, hn::Load(Floats(), inner_priors + first)),
          hn::Add(hn::Load(Floats(), weights + first), hn::Load(Floats(), prior_weights + first)), sum);
    });
  }

  HWY_INLINE void scan_and_pick(float uniform) {
    sums_.scan();
    pick(uniform);
  }
  HWY_INLINE void pick(float uniform) { picked_ = sums_.find(uniform * sums_.total()); }

  /// The topic picked, or topic K if rounding ran past the end.
  HWY_INLINE Topic picked(Rows& /*rows*/, const OuterRow& /*outer*/, const TopicScales& scales,
                          std::uint64_t /*bits*/) const {
    return static_cast<Topic>(HWY_MIN(picked_, scales.topics()));
  }
  void forget_pick() {}

  template <typename Visit>
  void for_each_inner_count(std::size_t topics, Visit visit) const {
    for (std::size_t topic = 0; topic < topics; ++topic) visit(static_cast<Topic>(topic), cells_[topic]);
  }

  /// Returns TopicScales::move's answer.
  HWY_INLINE bool end(Topic topic, Rows& /*rows*/, bool /*read_only*/, bool keeps_copy, OuterRow& outer,
                      TopicScales& scales) {
    keeps_copy_ = keeps_copy;
    ++cells_[topic];
    outer.add(topic, 1, scales);
    outer.mark(topic);
    return scales.move(own_, topic);
  }

  static void make_moves(Rows& rows, std::span<const Move> moves) {
    constexpr std::size_t kAhead = 24;
    for (std::size_t index = 0; index < moves.size(); ++index) {
      const Move coming = moves[HWY_MIN(index + kAhead, moves.size() - 1)];
      prefetch_to_write(rows.cells(coming.inner_row) + coming.from);
      prefetch_to_write(rows.cells(coming.inner_row) + coming.to);
      const Move move = moves[index];
      --rows.cells(move.inner_row)[move.from];
      ++rows.cells(move.inner_row)[move.to];
    }
  }

 private:
  using Floats = FloatsUpTo<kBlock>;
  using Sums = ColumnSums<Floats>;

  Sums sums_;
  Rows::Cell* cells_ = nullptr;
  Rows::Cell* copy_ = nullptr;
  std::uint32_t picked_ = 0;
  Topic own_ = 0;
  bool keeps_copy_ = false;
};

}  // namespace lyre::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
