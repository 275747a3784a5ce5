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
#include <type_traits>
#include <variant>

#include "cpu/column_sums-inl.hpp"
#include "cpu/rows/dense_rows.hpp"
#include "cpu/rows/outer_row.hpp"
#include "cpu/scratch.hpp"

HWY_BEFORE_NAMESPACE();
namespace lyre::cpu::HWY_NAMESPACE {

/// One token while it is out of a dense inner row. A token that stays does the same few writes as one that
/// moves, so nothing is mispredicted.
class DenseToken {
 public:
  using Rows = DenseRows;
  static constexpr bool kLeavesTokenIn = false;

  /// What all tokens of a pass read.
  struct Shared {
    Shared(Rows& rows, const TopicScales& scales)
        : cells(rows.cells(0)),
          stride(rows.stride()),
          topics(static_cast<std::uint32_t>(scales.topics())),
          inner_priors(scales.priors().inner.data()) {}

    Rows::Cell* cells;
    std::size_t stride;
    std::uint32_t topics;
    const float* inner_priors;
  };

  void use(Scratch& scratch) { copy_ = reinterpret_cast<Rows::Cell*>(scratch.inner_row.data()); }

  HWY_INLINE static void prefetch(const Shared& shared, const std::uint32_t* upcoming) {
    prefetch_lines(shared.cells + (upcoming[kLookAhead / 2] * shared.stride),
                   shared.stride * sizeof(Rows::Cell));
  }

  HWY_INLINE void begin(const Shared& shared, std::uint32_t inner_row, Topic own, bool read_only,
                        OuterRow& outer) {
    Rows::Cell* cells = shared.cells + (inner_row * shared.stride);
    if (read_only) {
      Rows::Cell* const copy = copy_;
      const Rows::Cell* const from = keeps_copy_ ? copy : cells;
      const hn::CappedTag<Rows::Cell, HWY_HAVE_SCALABLE ? 8 : 2 * kBlock> tag;
      for (std::size_t first = 0; first < shared.stride; first += hn::Lanes(tag)) {
        hn::Store(hn::Load(tag, from + first), tag, copy + first);
      }
      cells = copy;
    }
    cells_ = cells;
    --cells[own];
    --outer.counts()[own];
  }

  template <typename Visit>
  void for_each_inner_count(std::size_t topics, Visit visit) const {
    for (std::size_t topic = 0; topic < topics; ++topic) visit(static_cast<Topic>(topic), cells_[topic]);
  }

  HWY_INLINE void next_has_same_row(bool same) { keeps_copy_ = same; }

  HWY_INLINE void put(const Shared& /*shared*/, Topic topic, OuterRow& outer) {
    ++cells_[topic];
    ++outer.counts()[topic];
    outer.mark(topic);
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
  [[nodiscard]] const Rows::Cell* cells() const { return cells_; }

 private:
  Rows::Cell* cells_ = nullptr;
  Rows::Cell* copy_ = nullptr;
  bool keeps_copy_ = false;
};

/// Proposes from the whole formula for every topic, in one bucket.
///
/// kMostTopics is 0 for any number. With a small one the loops are unrolled, and the priors and the bounds
/// stay in registers. kOwnPriors is for RowPriors::own.
template <std::uint32_t kMostTopics, bool kOwnPriors = false>
class DenseProposal : public DenseToken {
 public:
  struct Shared : DenseToken::Shared {
    Shared(Rows& rows, const TopicScales& scales)
        : DenseToken::Shared(rows, scales),
          prior_rows(scales.priors().own_rows),
          bounds(scales.bounds()),
          prior_weights(scales.prior_weights()) {
      if (kMostTopics != 0) stride = Rows::stride_for(kMostTopics);
      if (kOwnPriors) inner_priors = scales.priors().own.data();
    }

    const std::uint32_t* prior_rows;
    const float* bounds;
    const float* prior_weights;
  };

  void use(Scratch& scratch) {
    DenseToken::use(scratch);
    sums_.use(scratch.running_sums.data());
  }

  HWY_INLINE void begin(const Shared& shared, std::uint32_t inner_row, Topic own, bool read_only,
                        OuterRow& outer) {
    DenseToken::begin(shared, inner_row, own, read_only, outer);
    if constexpr (kOwnPriors) priors_ = shared.inner_priors + (shared.prior_rows[inner_row] * shared.stride);
  }

  HWY_INLINE void weigh(const Shared& shared, OuterRow& outer) {
    const Rows::Cell* const cells = this->cells();
    const Count* const counts = outer.counts();
    const float* priors = shared.inner_priors;
    if constexpr (kOwnPriors) priors = priors_;
    const auto add_step = [&](std::size_t first, hn::Vec<Floats> sum) HWY_ATTR {
      const auto load = [&](const float* values) HWY_ATTR { return hn::Load(Floats(), values + first); };
      const auto narrow = hn::LoadU(hn::Rebind<Rows::Cell, Floats>(), cells + first);
      const auto inner = hn::ConvertTo(Floats(), hn::PromoteTo(Ints(), narrow));
      const auto outer_counts = hn::ConvertTo(Floats(), hn::Load(Ints(), counts + first));
      return hn::MulAdd(hn::Add(inner, load(priors)),
                        hn::MulAdd(outer_counts, load(shared.bounds), load(shared.prior_weights)), sum);
    };
    if constexpr (kMostTopics != 0) {
      sums_.template sum_few<kMostTopics / kWidth>(add_step);
    } else {
      sums_.sum((shared.topics + kWidth - 1) / kWidth, add_step);
    }
  }

  HWY_INLINE void scan() { sums_.scan(); }
  HWY_INLINE void pick(float uniform) {
    const float point = uniform * sums_.total();
    if constexpr (kMostTopics != 0) {
      picked_ = sums_.template find_in_few<kMostTopics / kWidth>(point);
    } else {
      picked_ = sums_.find(point);
    }
  }

  /// The topic picked, or topic K if rounding ran past the end.
  HWY_INLINE Topic picked(const Shared& shared, const OuterRow& /*outer*/) const {
    return static_cast<Topic>(HWY_MIN(picked_, shared.topics));
  }

 private:
  using Floats = FloatsUpTo<kBlock>;
  using Ints = hn::RebindToSigned<Floats>;
  using Sums = ColumnSums<Floats>;
  static constexpr std::uint32_t kWidth = Sums::kWidth;

  Sums sums_;
  std::uint32_t picked_ = 0;
  [[no_unique_address]] std::conditional_t<kOwnPriors, const float*, std::monostate> priors_{};
};

}  // namespace lyre::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
