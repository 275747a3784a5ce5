// Vector code, compiled once for each instruction set. Highway's include guard toggles for that reason.
#if defined(LYRE_CPU_SPARSE_PROPOSAL_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef LYRE_CPU_SPARSE_PROPOSAL_INL
#undef LYRE_CPU_SPARSE_PROPOSAL_INL
#else
#define LYRE_CPU_SPARSE_PROPOSAL_INL
#endif

#include <hwy/highway.h>

#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>
#include <utility>

#include "core/random.hpp"
#include "cpu/entry_search-inl.hpp"
#include "cpu/piece_list-inl.hpp"
#include "cpu/rows/outer_row.hpp"
#include "cpu/rows/sparse_rows.hpp"
#include "cpu/scratch.hpp"
#include "cpu/shared_topics-inl.hpp"
#include "cpu/turn_numbers.hpp"
#include "cpu/turn_sums-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lyre::cpu::HWY_NAMESPACE {

/// The tokens of a turn while they are sampled against sparse inner rows.
///
/// SparseLDA multiplies out (inner + inner prior) (outer + outer prior) and draws from the terms as
/// separate buckets. Here there are four, with their shares of the draws in a trained model, by word:
///
///     inner       x outer        88%  non-zero only in the handful of topics that both rows have
///     inner prior x outer        10%  kept as a running sum by the outer row
///     inner       x outer prior   2%  bounded by the row's mass, and summed only for a draw under that
///     inner prior x outer prior  <1%  kept as a running sum by TopicScales
///
/// A token stays in the stored counts and is subtracted as they are read, so one that keeps its topic,
/// as most do, writes nothing.
template <typename Field>
class SparseProposal {
 public:
  using Rows = SparseRows<Field>;
  using Header = typename Rows::Header;

  /// Whether the stored counts of both rows still include the token.
  static constexpr bool kLeavesTokenIn = true;
  static constexpr bool kUnrolled = false;

  SparseProposal(Rows& rows, const TopicScales& scales, Scratch& scratch)
      : rows_(rows),
        scales_(scales),
        scratch_(scratch),
        all_headers_(&rows.header(0)),
        mean_bytes_(rows.mean_bytes()),
        pieces_(scratch.pieces.data()) {
    small_sums_.use(0, scratch.small_running_sums.data());
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      sums_.use(lane, scratch.running_sums[lane].data());
      own_bits_[lane] = scratch.own_bits[lane].data();
      slots_[lane] = scratch.shared_slots[lane].data();
      candidates_[lane] = reinterpret_cast<Entry*>(scratch.shared_entries[lane].data());
    }
  }

  void follow(std::size_t lane, OuterRow& outer) {
    outer_[lane] = &outer;
    weights_[lane] = outer.weights();
    headers_[lane] = nullptr;
  }

  template <bool kReadOnly>
  HWY_INLINE void begin(std::size_t lane, const auto* inner_rows, Topic own) {
    __builtin_prefetch(all_headers_ + inner_rows[kLookAhead]);
    coming_[lane] = all_headers_ + inner_rows[kLookAhead / 2];

    Header* const header = kReadOnly && keeps_copy_[lane] ? &copies_[lane] : all_headers_ + *inner_rows;
    const OuterRow& outer = *outer_[lane];
    own_[lane] = own;
    own_weights_[lane] = scales_[own].bound;
    prior_masses_[lane] = static_cast<float>(outer.prior_mass(own, scales_));
    small_masses_[lane] = prior_masses_[lane] + (header->mass * scales_.largest_ratio());
    if (filters()) {
      // A word's repeats in a document have the same candidates, until one of them moves.
      const std::uint64_t unseen = outer.moves() - std::exchange(moves_seen_[lane], outer.moves());
      const std::uint32_t if_new =
          0U - static_cast<std::uint32_t>((unseen | (headers_[lane] != header)) != 0);
      candidate_counts_[lane] &= ~if_new;
      pieces_.add(lane, if_new & ((header->size + kTestedAtOnce - 1) / kTestedAtOnce));
    } else {
      candidates_[lane] = header->entries;
      candidate_counts_[lane] = header->size;
    }
    headers_[lane] = header;
  }

  HWY_INLINE void propose(LaneSet lanes, const float* uniforms, TurnNumbers more,
                          ByLane<std::uint32_t>& proposed) {
    if constexpr (kMayFilter) {
      if (filters()) keep_shared_topics(lanes);
    }
    for (const std::size_t lane : lanes) {
      prefetch_row(*coming_[lane]);
      if (filters()) {
        hn::StoreU(hn::Set(Ints(), static_cast<std::int32_t>(rows_.spare().topic)), Ints(),
                   reinterpret_cast<std::int32_t*>(candidates_[lane] + candidate_counts_[lane]));
      }
      steps_[lane] = (candidate_counts_[lane] + kWidth - 1) / kWidth;
      if constexpr (kWidth > 1) {
        sums_.clear(lane);
        pieces_.add(lane, steps_[lane]);
      } else {
        sums_.sum(lane, steps_[lane],
                  [&](std::size_t step, hn::Vec<Floats> sum) HWY_ATTR { return weigh(lane, step, sum); });
      }
    }
    for (const std::uint32_t piece : pieces_.take()) {
      const std::size_t lane = PieceList::lane_of(piece);
      const std::size_t step = PieceList::number_of(piece);
      sums_.set_through(lane, step, weigh(lane, step, sums_.so_far(lane)));
    }
    const LaneSet past = lanes & sums_.pick(uniforms, small_masses_.data());
    for (const std::size_t lane : lanes) proposed[lane] = find(lane);
    for (const std::size_t lane : past) proposed[lane] = place(lane, more.for_more(lane));
  }

  Topic propose_again(std::size_t lane, Random& random) {
    const auto ends = sums_.ends_of(lane);
    const float point = unit_float(random.next()) * (ends.back() + small_masses_[lane]);
    sums_.pick_one(lane, ends, point);
    return point < ends.back() ? find(lane) : place(lane, random.next());
  }

  void forget_pick(std::size_t lane) { picked_[lane] = kNone; }

  template <typename Visit>
  void for_each_inner_count(std::size_t lane, Visit visit) const {
    Rows::for_each(*headers_[lane], visit);
  }

  /// Where rows are read only, a lane changes a copy for as long as its tokens have the same one.
  HWY_INLINE void next_has_same_row(std::size_t lane, bool same) {
    needs_copy_[lane] = same;
    keeps_copy_[lane] &= same;
  }

  /// To another topic than the token's own.
  template <bool kReadOnly>
  HWY_INLINE void move(std::size_t lane, Topic topic) {
    if (!kReadOnly || needs_copy_[lane]) {
      Header* header = headers_[lane];
      if (kReadOnly && !std::exchange(keeps_copy_[lane], true)) {
        auto* const room = reinterpret_cast<Entry*>(scratch_.inner_row[lane].data());
        header = &(copies_[lane] = Rows::copy_of(*header, room, rows_.most_blocks()));
      }
      const std::uint32_t from = slot_of(lane, own_candidate(lane));
      const std::uint32_t to = picked_[lane] != kNone
                                   ? slot_of(lane, picked_[lane])
                                   : rows_.slot_for(*header, topic, find_slot(*header, topic));
      rows_.move(*header, from, to);
    }
    outer_[lane]->move(static_cast<Topic>(own_[lane]), topic, scales_);
  }

  static void make_moves(Rows& rows, std::span<const Move> moves) { find_and_move(rows, moves); }

 private:
  using Entry = typename Rows::Entry;
  using Floats = FloatsUpTo<8>;
  using Ints = hn::RebindToSigned<Floats>;
  static constexpr std::uint32_t kWidth = TurnSums<Floats>::kWidth;
  static constexpr std::uint32_t kNone = ~0U;
  static constexpr bool kMayFilter = std::is_same_v<Field, std::uint16_t> && kCanFilter;

  /// Then a token's candidates are only the entries that its outer row may share. Otherwise they are all,
  /// which was measured to be quicker in short rows.
  [[nodiscard]] bool filters() const { return kMayFilter && mean_bytes_ > 20 * sizeof(Entry); }

  /// As many lines as rows have on average, and its last. A loop of its own length would be mispredicted.
  HWY_INLINE void prefetch_row(const Header& row) const {
    const auto* const first = reinterpret_cast<const char*>(row.entries);
    for (std::size_t offset = 0; offset < mean_bytes_; offset += kCacheLine)
      __builtin_prefetch(first + offset);
    __builtin_prefetch(row.entries + row.size - 1);
  }

  /// In two short loops, whose rounds the processor can overlap.
  HWY_INLINE void keep_shared_topics(LaneSet lanes) {
    // Others may change the row of a lane that waits.
    for (const std::size_t lane : LaneSet{~lanes.bits % (1U << kLanes)}) headers_[lane] = nullptr;
    const auto stretch_of = [&](std::uint32_t piece) {
      const Header& header = *headers_[PieceList::lane_of(piece)];
      const std::uint32_t first = PieceList::number_of(piece) * kTestedAtOnce;
      return Stretch{
          .row = header.entries, .first = first, .size = std::min(header.size - first, kTestedAtOnce)};
    };
    const std::span<const std::uint32_t> pieces = pieces_.take();
    std::uint32_t* bits = scratch_.shared_bits.data();
    for (const std::uint32_t piece : pieces)
      *bits++ = test_topics(stretch_of(piece), outer_[PieceList::lane_of(piece)]->filter());
    bits = scratch_.shared_bits.data();
    for (const std::uint32_t piece : pieces) {
      const std::size_t lane = PieceList::lane_of(piece);
      const std::uint32_t count = candidate_counts_[lane];
      candidate_counts_[lane] = count + std::popcount(*bits);
      keep_entries(stretch_of(piece), *bits++, candidates_[lane] + count, slots_[lane] + count);
    }
  }

  /// Where a candidate is in the inner row.
  [[nodiscard]] HWY_INLINE std::uint32_t slot_of(std::size_t lane, std::uint32_t candidate) const {
    return filters() ? slots_[lane][candidate] : candidate;
  }

  /// The counts of some entries without the token, and which of them has it.
  HWY_INLINE hn::Vec<Floats> others_in(const Entry* entries, std::size_t lane, hn::Mask<Ints>& own) const {
    hn::Vec<Ints> topics;
    hn::Vec<Ints> counts;
    load_entries(Ints(), entries, topics, counts);
    own = hn::Eq(topics, hn::Set(Ints(), own_[lane]));
    return hn::ConvertTo(Floats(), hn::Add(counts, hn::VecFromMask(Ints(), own)));
  }

  HWY_INLINE static hn::Vec<Floats> look_up(const float* table, const Entry* entries) {
    return collect(Floats(), [&](std::size_t column) { return table[entries[column].topic]; });
  }

  /// Adds a vector of a lane's candidates to a sum.
  HWY_INLINE hn::Vec<Floats> weigh(std::size_t lane, std::size_t step, hn::Vec<Floats> sum) {
    const Entry* const entries = candidates_[lane] + (step * kWidth);
    hn::Mask<Ints> own;
    const auto others = others_in(entries, lane, own);
    const auto own_weight =
        hn::IfThenElseZero(hn::RebindMask(Floats(), own), hn::Set(Floats(), own_weights_[lane]));
    const auto weights = hn::Sub(look_up(weights_[lane], entries), own_weight);
    hn::StoreMaskBits(Ints(), own, own_bits_[lane] + step);
    return hn::MulAdd(others, weights, sum);
  }

  HWY_INLINE Topic find(std::size_t lane) {
    constexpr std::uint32_t kHalvings = kWidth == 1 ? 0 : (kMayFilter ? 2 : 4);
    picked_[lane] = sums_.template find<kHalvings>(lane, steps_[lane]);
    return static_cast<Topic>(candidates_[lane][picked_[lane]].topic);
  }

  /// The token's own topic among the candidates. Bits that are past them are stale, but come later.
  [[nodiscard]] HWY_INLINE std::uint32_t own_candidate(std::size_t lane) const {
    for (std::uint32_t step = 0;; step += sizeof(std::uint64_t)) {
      std::uint64_t bits = 0;
      std::memcpy(&bits, own_bits_[lane] + step, sizeof(bits));
      const auto bit = static_cast<std::uint32_t>(std::countr_zero(bits));
      if (HWY_LIKELY(bits != 0)) return ((step + (bit / 8)) * kWidth) + (bit % 8);
    }
  }

  /// For a pick that fell among the small buckets.
  HWY_INLINE Topic place(std::size_t lane, std::uint64_t seed) {
    const double point = static_cast<double>(scramble(seed) >> 11U) * 0x1p-53 * small_masses_[lane];
    picked_[lane] = kNone;
    return point < prior_masses_[lane]
               ? find_in_prior(lane, point)
               : find_in_inner_row(lane, static_cast<float>(point - prior_masses_[lane]));
  }

  /// The two buckets of the inner prior, as one.
  HWY_INLINE Topic find_in_prior(std::size_t lane, double point) {
    const auto [group, rest] = outer_[lane]->find_group(point, static_cast<Topic>(own_[lane]), scales_);
    const std::size_t start = group * kGroup;
    const float* const priors = scales_.priors().inner.data() + start;
    const float* const weights = weights_[lane] + start;
    const float* const prior_weights = scales_.prior_weights() + start;
    const auto own_column =
        hn::Sub(hn::Set(Ints(), own_[lane] - static_cast<std::int32_t>(start)), hn::Iota(Ints(), 0));
    const auto own_weights = hn::Set(Floats(), own_weights_[lane]);
    small_sums_.template sum_few<kGroup / kWidth>(0, [&](std::size_t first, hn::Vec<Floats> sum) HWY_ATTR {
      const auto own =
          hn::RebindMask(Floats(), hn::Eq(own_column, hn::Set(Ints(), static_cast<std::int32_t>(first))));
      const auto others = hn::Sub(hn::Load(Floats(), weights + first), hn::IfThenElseZero(own, own_weights));
      return hn::MulAdd(hn::Load(Floats(), priors + first),
                        hn::Add(others, hn::Load(Floats(), prior_weights + first)), sum);
    });
    const auto ends = small_sums_.ends_of(0);
    small_sums_.pick_one(0, ends, rest);
    const std::size_t topic = start + small_sums_.find(0, kGroup / kWidth);
    return static_cast<Topic>(rest < ends.back() ? std::min(topic, scales_.topics()) : scales_.topics());
  }

  HWY_NOINLINE Topic find_in_inner_row(std::size_t lane, float point) {
    const Entry* const entries = headers_[lane]->entries;
    const std::uint32_t steps = (headers_[lane]->size + kWidth - 1) / kWidth;
    small_sums_.sum(0, steps, [&](std::size_t first, hn::Vec<Floats> sum) HWY_ATTR {
      hn::Mask<Ints> own;
      return hn::MulAdd(others_in(entries + first, lane, own),
                        look_up(scales_.prior_weights(), entries + first), sum);
    });
    const auto ends = small_sums_.ends_of(0);
    small_masses_[lane] =
        prior_masses_[lane] + ends.back();  // Now exact, in case another proposal is needed.
    if (point >= ends.back()) return static_cast<Topic>(scales_.topics());
    small_sums_.pick_one(0, ends, point);
    return static_cast<Topic>(entries[small_sums_.find(0, steps)].topic);
  }

  TurnSums<Floats> sums_;
  TurnSums<Floats> small_sums_;  ///< Only its first lane is used.
  Rows& rows_;
  const TopicScales& scales_;
  Scratch& scratch_;
  Header* all_headers_;
  std::size_t mean_bytes_;
  PieceList pieces_;

  ByLane<OuterRow*> outer_{};
  ByLane<const float*> weights_{};
  ByLane<std::uint64_t> moves_seen_{};
  ByLane<Header*> headers_{};
  ByLane<const Header*> coming_{};
  ByLane<Header> copies_{};
  ByLane<bool> needs_copy_{};
  ByLane<bool> keeps_copy_{};  ///< Whether the next token is sampled against the copy.

  ByLane<Entry*> candidates_{};
  ByLane<std::uint32_t> candidate_counts_{};
  ByLane<std::uint32_t> steps_{};
  ByLane<std::uint16_t*> slots_{};
  ByLane<std::uint8_t*> own_bits_{};

  ByLane<std::int32_t> own_{};
  ByLane<float> own_weights_{};
  ByLane<float> prior_masses_{};
  ByLane<float> small_masses_{};    ///< Those, and a bound on the last bucket.
  ByLane<std::uint32_t> picked_{};  ///< Among the candidates.
};

}  // namespace lyre::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
