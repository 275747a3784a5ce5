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

#include "cpu/column_sums-inl.hpp"
#include "cpu/rows/outer_row.hpp"
#include "cpu/rows/sparse_rows.hpp"
#include "cpu/scratch.hpp"

HWY_BEFORE_NAMESPACE();
namespace lyre::cpu::HWY_NAMESPACE {

/// One token while it is sampled against a sparse inner row.
///
/// SparseLDA multiplies out (inner + inner prior) (outer + outer prior) and draws from the terms as
/// separate buckets. Here there are four, with their shares of the draws in a trained model, by word:
///
///     inner       x outer        88%  non-zero only in the handful of topics that both rows have
///     inner prior x outer        10%  kept as a running sum by the outer row
///     inner       x outer prior   2%  bounded from above, and summed only when a draw falls under the bound
///     inner prior x outer prior  <1%  kept as a running sum by TopicScales
///
/// The token stays in the stored counts and is subtracted as they are read, so one that keeps its topic,
/// as most do, writes nothing.
template <typename Field>
class SparseProposal {
 public:
  using Rows = SparseRows<Field>;

  void use(Scratch& scratch) {
    scratch_ = &scratch;
    sums_.use(scratch.running_sums.data());
  }

  /// What all tokens of a pass read.
  struct Shared {
    Shared(Rows& rows, const TopicScales& all_scales)
        : headers(&rows.header(0)), lines(typical_lines(rows)), spare(rows.spare()), scales(all_scales) {}

    typename Rows::Header* headers;
    std::size_t lines;
    typename Rows::Entry spare;
    const TopicScales& scales;
  };

  HWY_INLINE static void prefetch(const Shared& shared, const std::uint32_t* upcoming) {
    __builtin_prefetch(shared.headers + upcoming[kLookAhead]);
    const typename Rows::Header& coming = shared.headers[upcoming[kLookAhead / 2]];
    prefetch_lines(coming.entries, coming.size * sizeof(Entry), shared.lines);
  }

  HWY_INLINE void begin(const Shared& shared, std::uint32_t inner_row, Topic own, bool read_only,
                        const OuterRow& outer) {
    header_ = read_only && keeps_copy_ ? &copy_ : shared.headers + inner_row;
    own_ = own;
    if constexpr (kFilters) {
      keep_shared_topics(header_->entries, outer.filter(), shared.spare);
    } else {
      candidate_count_ = header_->size;
    }
  }

  HWY_INLINE void weigh(const Shared& shared, const OuterRow& outer) {
    const TopicScales& scales = shared.scales;
    sum_entries(sums_, candidates(), candidate_count_, outer.weights(), scales[own_].bound);
    prior_mass_ = static_cast<float>(outer.prior_mass(own_, scales));
    inner_mass_bound_ = header_->tokens * scales.largest_prior_weight();
  }

  HWY_INLINE void scan() { sums_.scan(); }
  HWY_INLINE void pick(float uniform) {
    picked_ = sums_.find(uniform * (sums_.total() + prior_mass_ + inner_mass_bound_));
    topic_ = static_cast<Topic>(candidates()[picked_ + (picked_ >> 31U)].topic);
  }

  /// Whether the pick fell among the small buckets, and must be placed there.
  [[nodiscard]] HWY_INLINE bool is_unplaced() const { return picked_ == Sums::kNone; }
  HWY_INLINE void place(const Shared& shared, const OuterRow& outer, std::uint64_t seed) {
    const double point =
        static_cast<double>(scramble(seed) >> 11U) * 0x1p-53 * (prior_mass_ + inner_mass_bound_);
    topic_ = point < prior_mass_ ? find_in_prior(point, outer, shared.scales)
                                 : find_in_inner_row(static_cast<float>(point - prior_mass_), shared.scales);
  }

  /// The topic picked, or topic K for a proposal that failed.
  HWY_INLINE Topic picked(const Shared& /*shared*/, const OuterRow& /*outer*/) const { return topic_; }
  void forget_pick() { picked_ = Sums::kNone; }

  /// Whether the stored counts of both rows still include the token.
  static constexpr bool kLeavesTokenIn = true;

  template <typename Visit>
  void for_each_inner_count(std::size_t /*topics*/, Visit visit) const {
    Rows::for_each(*header_, visit);
  }

  /// Where rows are read only, the lane changes a copy for as long as its tokens have the same one.
  HWY_INLINE void next_has_same_row(bool same) {
    needs_copy_ = same;
    keeps_copy_ &= same;
  }

  /// To another topic than the token's own.
  HWY_INLINE void move(Topic topic, Rows& rows, bool read_only, OuterRow& outer, const TopicScales& scales) {
    if (!read_only || needs_copy_) {
      if (read_only && !std::exchange(keeps_copy_, true)) {
        copy_ =
            Rows::copy_of(*header_, reinterpret_cast<Entry*>(scratch_->inner_row.data()), rows.most_blocks());
        header_ = &copy_;
      }
      const std::uint32_t from = slot_of(index_of(own_, candidates(), candidate_count_));
      const std::uint32_t to =
          picked_ != Sums::kNone
              ? slot_of(picked_)
              : rows.slot_for(*header_, topic, index_of(topic, header_->entries, header_->size));
      rows.move(*header_, from, to);
    }
    outer.move(own_, topic, scales);
  }

  static void make_moves(Rows& rows, std::span<const Move> moves) {
    constexpr std::size_t kAhead = 6;
    const std::size_t lines = typical_lines(rows);
    const auto header_of = [&](std::size_t index) {
      return &rows.header(moves[HWY_MIN(index, moves.size() - 1)].inner_row);
    };
    for (std::size_t index = 0; index < moves.size(); ++index) {
      prefetch_to_write(header_of(index + (3 * kAhead)));
      const typename Rows::Header& coming = *header_of(index + kAhead);
      prefetch_lines<true>(coming.entries, coming.size * sizeof(Entry), lines);
      const Move move = moves[index];
      typename Rows::Header& header = rows.header(move.inner_row);
      const std::uint32_t slots = find_both(header, move);
      rows.move(header, (slots & 0xffffU) - 1, rows.slot_for(header, move.to, (slots >> 16U) - 1));
    }
  }

 private:
  using Entry = typename Rows::Entry;
  using Floats = FloatsUpTo<8>;
  using Ints = hn::RebindToSigned<Floats>;
  using Sums = ColumnSums<Floats>;
  static constexpr std::uint32_t kWidth = Sums::kWidth;
  static constexpr bool kNarrow = std::is_same_v<Field, std::uint16_t>;

  static std::size_t typical_lines(const Rows& rows) { return rows.typical_blocks() * sizeof(Field) / 2; }

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  static constexpr bool kFilters = kNarrow;

  /// Looking up a weight costs far more than testing 16 topics against a bitmap held in two registers, and
  /// a document and a word share few topics. Highway 1.0 has no two-register lookup, hence the intrinsics.
  HWY_INLINE void keep_shared_topics(const Entry* entries, const OuterRow::Filter& filter, Entry spare) {
    const __m512i low_bits = _mm512_load_si512(filter.data());
    const __m512i high_bits = _mm512_load_si512(filter.data() + (filter.size() / 2));
    Entry* const kept = scratch_->shared_entries.data();
    std::uint16_t* masks = scratch_->shared_masks.data();
    std::size_t count = 0;
    const Entry* const end = entries + header_->size;
    do {
      // Both instructions use only the low five bits of their index, which takes the topic modulo 1,024.
      const __m512i block = _mm512_load_si512(entries);
      const __m512i words = _mm512_permutex2var_epi32(low_bits, _mm512_srli_epi32(block, 5), high_bits);
      const __mmask16 shared = _mm512_test_epi32_mask(_mm512_rorv_epi32(words, block), _mm512_set1_epi32(1));
      _mm512_storeu_si512(kept + count, _mm512_maskz_compress_epi32(shared, block));
      *masks++ = shared;
      count += std::popcount(std::uint64_t{_cvtmask16_u32(shared)});
      entries += kBlock;
    } while (entries < end);
    hn::StoreU(hn::Set(Ints(), spare.topic), Ints(), reinterpret_cast<std::int32_t*>(kept + count));
    kept_ = kept;
    candidate_count_ = static_cast<std::uint32_t>(count);
  }
#else
  static constexpr bool kFilters = false;
  void keep_shared_topics(const Entry* entries, const OuterRow::Filter& filter, Entry spare);
#endif

  /// Entries of the inner row, with all those that the outer row shares.
  [[nodiscard]] HWY_INLINE const Entry* candidates() const { return kFilters ? kept_ : header_->entries; }

  /// Where a candidate is in the inner row.
  [[nodiscard]] HWY_INLINE std::uint32_t slot_of(std::uint32_t candidate) const {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
    for (std::uint32_t first = 0; kFilters; first += 64) {
      std::uint64_t kept = 0;
      std::memcpy(&kept, &scratch_->shared_masks[first / kBlock], sizeof(kept));
      const auto count = static_cast<std::uint32_t>(std::popcount(kept));
      if (candidate < count) return first + std::countr_zero(_pdep_u64(std::uint64_t{1} << candidate, kept));
      candidate -= count;
    }
#endif
    return candidate;
  }

  template <typename Tag>
  HWY_INLINE static void load(Tag tag, const Entry* entries, hn::Vec<Tag>& topics, hn::Vec<Tag>& counts) {
    if constexpr (kNarrow) {
      const hn::RebindToUnsigned<Tag> fields;
      const auto pairs = hn::LoadU(fields, reinterpret_cast<const std::uint32_t*>(entries));
      topics = hn::BitCast(tag, hn::And(pairs, hn::Set(fields, 0xffff)));
      counts = hn::BitCast(tag, hn::ShiftRight<16>(pairs));
    } else {
      hn::LoadInterleaved2(tag, reinterpret_cast<const std::int32_t*>(entries), topics, counts);
    }
  }

  /// Single loads take half the time of a gather instruction on AMD processors, and are not slowed by the
  /// microcode that guards Intel's against Downfall.
  template <std::size_t... kColumn>
  HWY_INLINE static hn::Vec<Floats> look_up(const float* table, const Entry* entries,
                                            std::index_sequence<kColumn...> /*columns*/) {
    using Packed [[gnu::vector_size(sizeof(float) * kWidth)]] = float;
    const Packed values{table[entries[kColumn].topic]...};
    return hn::LoadU(Floats(), reinterpret_cast<const float*>(&values));
  }

  /// Sums count * weight over entries, where the token takes 1 from its count and `own_weight` from its
  /// weight.
  HWY_INLINE void sum_entries(Sums& sums, const Entry* entries, std::uint32_t size, const float* table,
                              float own_weight) const {
    const auto owns = hn::Set(Ints(), own_);
    const auto own_weights = hn::Set(Floats(), own_weight);
    sums.sum((size + kWidth - 1) / kWidth, [&](std::size_t first, hn::Vec<Floats> sum) HWY_ATTR {
      hn::Vec<Ints> topics;
      hn::Vec<Ints> counts;
      load(Ints(), entries + first, topics, counts);
      const auto own = hn::Eq(topics, owns);
      const auto others = hn::ConvertTo(Floats(), hn::Add(counts, hn::VecFromMask(Ints(), own)));
      const auto weights = hn::Sub(look_up(table, entries + first, std::make_index_sequence<kWidth>()),
                                   hn::IfThenElseZero(hn::RebindMask(Floats(), own), own_weights));
      return hn::MulAdd(others, weights, sum);
    });
  }

  /// The two buckets of the inner prior, as one.
  HWY_INLINE Topic find_in_prior(double point, const OuterRow& outer, const TopicScales& scales) {
    using Wide = FloatsUpTo<kBlock>;
    using WideInts = hn::RebindToSigned<Wide>;
    constexpr std::uint32_t kSteps = kGroup / ColumnSums<Wide>::kWidth;
    const auto [group, rest] = outer.find_group(point, static_cast<Topic>(own_), scales);
    const std::size_t start = group * kGroup;
    const float* const priors = scales.priors().inner.data() + start;
    const float* const weights = outer.weights() + start;
    const float* const prior_weights = scales.prior_weights() + start;
    const auto own_column =
        hn::Sub(hn::Set(WideInts(), own_ - static_cast<std::int32_t>(start)), hn::Iota(WideInts(), 0));
    const auto own_weights = hn::Set(Wide(), scales[own_].bound);
    ColumnSums<Wide> sums;
    sums.use(scratch_->prior_running_sums.data());
    sums.template sum_few<kSteps>([&](std::size_t first, hn::Vec<Wide> sum) HWY_ATTR {
      const auto own =
          hn::RebindMask(Wide(), hn::Eq(own_column, hn::Set(WideInts(), static_cast<std::int32_t>(first))));
      const auto others = hn::Sub(hn::Load(Wide(), weights + first), hn::IfThenElseZero(own, own_weights));
      return hn::MulAdd(hn::Load(Wide(), priors + first),
                        hn::Add(others, hn::Load(Wide(), prior_weights + first)), sum);
    });
    sums.scan();
    return static_cast<Topic>(HWY_MIN(start + sums.template find_in_few<kSteps>(rest), scales.topics()));
  }

  HWY_NOINLINE Topic find_in_inner_row(float point, const TopicScales& scales) {
    const Entry* entries = header_->entries;
    Sums sums;
    sums.use(scratch_->prior_running_sums.data());
    sum_entries(sums, entries, header_->size, scales.prior_weights(), 0);
    sums.scan();
    inner_mass_bound_ = sums.total();  // Now exact, in case another proposal is needed.
    const std::uint32_t slot = sums.find(point);
    return static_cast<Topic>(slot == Sums::kNone ? scales.topics() : entries[slot].topic);
  }

  HWY_INLINE static std::uint32_t index_of(Topic topic, const Entry* entries, std::uint32_t size) {
    for (std::uint32_t first = 0; first < size; first += kWidth) {
      hn::Vec<Ints> topics;
      hn::Vec<Ints> counts;
      load(Ints(), entries + first, topics, counts);
      const auto column = hn::FindFirstTrue(Ints(), hn::Eq(topics, hn::Set(Ints(), topic)));
      if (column >= 0) return first + static_cast<std::uint32_t>(column);
    }
    return Sums::kNone;
  }

  /// One more than the slot of the old topic, and above those 16 bits the same for the new one, or zero. It
  /// reads the whole row, to have just one branch that is hard to predict.
  HWY_INLINE static std::uint32_t find_both(const typename Rows::Header& header, Move move) {
    const hn::RebindToSigned<FloatsUpTo<kBlock>> tag;
    auto slots = hn::Iota(tag, 1);
    auto from = hn::Zero(tag);
    auto to = hn::Zero(tag);
    for (std::uint32_t first = 0; first < header.size; first += hn::Lanes(tag)) {
      hn::Vec<decltype(tag)> topics;
      hn::Vec<decltype(tag)> counts;
      load(tag, header.entries + first, topics, counts);
      from = hn::IfThenElse(hn::Eq(topics, hn::Set(tag, move.from)), slots, from);
      to = hn::IfThenElse(hn::Eq(topics, hn::Set(tag, move.to)), slots, to);
      slots = hn::Add(slots, hn::Set(tag, static_cast<std::int32_t>(hn::Lanes(tag))));
    }
    const hn::RebindToUnsigned<decltype(tag)> bits;
    return hn::GetLane(
        hn::SumOfLanes(bits, hn::Or(hn::BitCast(bits, from), hn::ShiftLeft<16>(hn::BitCast(bits, to)))));
  }

  Sums sums_;
  Scratch* scratch_ = nullptr;
  typename Rows::Header* header_ = nullptr;
  typename Rows::Header copy_{};
  bool needs_copy_ = false;
  bool keeps_copy_ = false;  ///< Whether the next token is sampled against copy_.
  const Entry* kept_ = nullptr;
  std::uint32_t candidate_count_ = 0;
  std::uint32_t picked_ = 0;
  std::int32_t own_ = 0;
  Topic topic_ = 0;
  float prior_mass_ = 0;
  float inner_mass_bound_ = 0;
};

}  // namespace lyre::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
