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
#include <utility>

#include "core/random.hpp"
#include "cpu/rows/dense_rows.hpp"
#include "cpu/rows/outer_row.hpp"
#include "cpu/scratch.hpp"
#include "cpu/turn_numbers.hpp"
#include "cpu/turn_sums-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lyre::cpu::HWY_NAMESPACE {

/// The tokens of a turn while they are out of their dense inner rows. A token that stays does the same few
/// writes as one that moves, so nothing is mispredicted.
class DenseTokens {
 public:
  using Rows = DenseRows;
  static constexpr bool kLeavesTokenIn = false;
  /// Whether a draw is so short that loops over lanes are worth unrolling. Then leave() ends each run.
  static constexpr bool kUnrolled = false;

  DenseTokens(Rows& rows, const TopicScales& scales, Scratch& scratch)
      : scales_(scales),
        topics_(static_cast<std::uint32_t>(scales.topics())),
        stride_(rows.stride()),
        all_cells_(rows.cells(0)) {
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      copies_[lane] = reinterpret_cast<Rows::Cell*>(scratch.inner_row[lane].data());
      // For a lane that never has a token to be weighed with.
      cells_[lane] = copies_[lane];
      counts_[lane] = reinterpret_cast<Count*>(copies_[lane]);
    }
  }

  void follow(std::size_t lane, OuterRow& outer) {
    outer_[lane] = &outer;
    counts_[lane] = outer.counts();
  }

  /// kStride is that of the rows, if it is known.
  template <bool kReadOnly, std::size_t kStride = 0>
  HWY_INLINE void begin(std::size_t lane, const auto* inner_rows, Topic own) {
    const std::size_t stride = kStride != 0 ? kStride : stride_;
    prefetch_lines(all_cells_ + (inner_rows[kLookAhead / 2] * stride), stride * sizeof(Rows::Cell));
    Rows::Cell* cells = all_cells_ + (inner_rows[0] * stride);
    if constexpr (kReadOnly) {
      Rows::Cell* const copy = copies_[lane];
      const Rows::Cell* const from = keeps_copy_[lane] ? copy : cells;
      const hn::CappedTag<Rows::Cell, HWY_HAVE_SCALABLE ? 8 : 2 * kBlock> tag;
      for (std::size_t first = 0; first < stride; first += hn::Lanes(tag)) {
        hn::Store(hn::Load(tag, from + first), tag, copy + first);
      }
      cells = copy;
    }
    cells_[lane] = cells;
    --cells[own];
    --counts_[lane][own];
  }

  template <typename Visit>
  void for_each_inner_count(std::size_t lane, Visit visit) const {
    for (std::size_t topic = 0; topic < topics_; ++topic)
      visit(static_cast<Topic>(topic), cells_[lane][topic]);
  }

  HWY_INLINE void next_has_same_row(std::size_t lane, bool same) { keeps_copy_[lane] = same; }

  HWY_INLINE void put(std::size_t lane, Topic topic) {
    count(lane, topic);
    outer_[lane]->mark(topic);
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

 protected:
  HWY_INLINE void count(std::size_t lane, Topic topic) {
    ++cells_[lane][topic];
    ++counts_[lane][topic];
  }
  [[nodiscard]] OuterRow& outer(std::size_t lane) const { return *outer_[lane]; }
  [[nodiscard]] const TopicScales& scales() const { return scales_; }
  [[nodiscard]] std::uint32_t topics() const { return topics_; }
  [[nodiscard]] std::size_t stride() const { return stride_; }
  [[nodiscard]] const Rows::Cell* cells(std::size_t lane) const { return cells_[lane]; }
  [[nodiscard]] const Count* counts(std::size_t lane) const { return counts_[lane]; }
  [[nodiscard]] OuterLevels& levels(std::size_t lane) const { return outer_[lane]->levels(); }

 private:
  const TopicScales& scales_;
  std::uint32_t topics_;
  std::size_t stride_;
  Rows::Cell* all_cells_;
  ByLane<Rows::Cell*> cells_{};
  ByLane<Count*> counts_{};
  ByLane<OuterRow*> outer_{};
  ByLane<Rows::Cell*> copies_{};
  ByLane<bool> keeps_copy_{};
};

/// Proposes from the whole formula for every topic, in one bucket.
///
/// kMostTopics is 0 for any number. With a small one the loops are unrolled, and every lane is worked on
/// whether or not it has a token.
template <std::uint32_t kMostTopics>
class DenseProposal : public DenseTokens {
 public:
  static constexpr bool kUnrolled = kMostTopics != 0;

  DenseProposal(Rows& rows, const TopicScales& scales, Scratch& scratch)
      : DenseTokens(rows, scales, scratch) {
    for (std::size_t lane = 0; lane < kLanes; ++lane) sums_.use(lane, scratch.running_sums[lane].data());
  }

  template <bool kReadOnly>
  HWY_INLINE void begin(std::size_t lane, const auto* inner_rows, Topic own) {
    DenseTokens::begin<kReadOnly, Rows::stride_for(kMostTopics)>(lane, inner_rows, own);
    if constexpr (kMostTopics == 0) priors_[lane] = scales().priors().of_inner_row(*inner_rows);
  }

  HWY_INLINE void propose(LaneSet lanes, const float* uniforms, TurnNumbers /*more*/,
                          ByLane<std::uint32_t>& proposed) {
    if constexpr (kMostTopics != 0) {
      weigh_few(std::make_index_sequence<kMostTopics / kWidth>());
      sums_.pick(uniforms);
      sums_.template find_in_few<kMostTopics / kWidth>(topics(), proposed);
    } else {
      for (const std::size_t lane : lanes) weigh(lane);
      sums_.pick(uniforms);
      for (const std::size_t lane : lanes) proposed[lane] = find(lane);
    }
  }

  HWY_INLINE void put(std::size_t lane, Topic topic) {
    kUnrolled ? count(lane, topic) : DenseTokens::put(lane, topic);
  }

  /// Marks a few topics all at once, when a lane is done with its outer row.
  void leave(std::size_t lane) {
    std::uint64_t present = 0;
    for (std::size_t first = 0; first < kMostTopics; first += kWidth) {
      std::array<std::uint8_t, 8> bits{};
      hn::StoreMaskBits(Ints(), hn::Gt(hn::Load(Ints(), counts(lane) + first), hn::Zero(Ints())),
                        bits.data());
      present |= std::uint64_t{bits[0] | (static_cast<std::uint32_t>(bits[1]) << 8U)} << first;
    }
    outer(lane).mark_first(present);
  }

  Topic propose_again(std::size_t lane, Random& random) {
    sums_.pick_again(lane, unit_float(random.next()));
    return find(lane);
  }

 private:
  using Floats = FloatsUpTo<kBlock>;
  using Ints = hn::RebindToSigned<Floats>;
  static constexpr std::uint32_t kWidth = TurnSums<Floats>::kWidth;

  /// What the formula has for a vector of topics, beside their counts.
  struct Factors {
    Packed<Floats> priors;
    Packed<Floats> bounds;
    Packed<Floats> prior_weights;
  };
  HWY_INLINE static Factors factors_at(std::size_t first, const float* priors, const float* bounds,
                                       const float* prior_weights) {
    const auto at = [first](const float* values) {
      return reinterpret_cast<const Packed<Floats>*>(values + first);
    };
    return {*at(priors), *at(bounds), *at(prior_weights)};
  }

  [[nodiscard]] std::uint32_t steps() const {
    return ((kMostTopics != 0 ? kMostTopics : topics()) + kWidth - 1) / kWidth;
  }

  HWY_INLINE static hn::Vec<Floats> add_step(const Rows::Cell* cells, const Count* counts,
                                             const Factors& factors, hn::Vec<Floats> sum) {
    const auto inner =
        hn::ConvertTo(Floats(), hn::PromoteTo(Ints(), hn::LoadU(hn::Rebind<Rows::Cell, Floats>(), cells)));
    const auto outer = hn::ConvertTo(Floats(), hn::Load(Ints(), counts));
    return hn::MulAdd(
        hn::Add(inner, unpack(Floats(), factors.priors)),
        hn::MulAdd(outer, unpack(Floats(), factors.bounds), unpack(Floats(), factors.prior_weights)), sum);
  }

  HWY_INLINE void weigh(std::size_t lane) {
    const Rows::Cell* const cells = this->cells(lane);
    const Count* const counts = this->counts(lane);
    const float* const priors = priors_[lane];
    const float* const bounds = scales().bounds();
    const float* const prior_weights = scales().prior_weights();
    sums_.sum(lane, steps(), [&](std::size_t first, hn::Vec<Floats> sum) HWY_ATTR {
      return add_step(cells + first, counts + first, factors_at(first, priors, bounds, prior_weights), sum);
    });
  }

  /// The factors stay in registers.
  template <std::size_t... kStep>
  HWY_INLINE void weigh_few(std::index_sequence<kStep...> /*steps*/) {
    const std::array factors{factors_at(kStep * kWidth, scales().priors().inner.data(), scales().bounds(),
                                        scales().prior_weights())...};
#pragma GCC unroll 8
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      const Rows::Cell* const cells = this->cells(lane);
      const Count* const counts = this->counts(lane);
      sums_.template sum_few<sizeof...(kStep)>(lane, [&](std::size_t first, hn::Vec<Floats> sum) HWY_ATTR {
        return add_step(cells + first, counts + first, factors[first / kWidth], sum);
      });
    }
  }

  /// Topic K if rounding ran past the end.
  [[nodiscard]] HWY_INLINE Topic find(std::size_t lane) const {
    return static_cast<Topic>(std::min(sums_.find(lane, steps()), topics()));
  }

  TurnSums<Floats> sums_;
  ByLane<const float*> priors_{};
};

}  // namespace lyre::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
