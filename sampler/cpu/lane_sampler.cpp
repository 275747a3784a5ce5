#include "cpu/lane_sampler.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <span>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/lane_sampler.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/dense_proposal-inl.hpp"
#include "cpu/rounded_proposal-inl.hpp"
#include "cpu/sparse_proposal-inl.hpp"
#include "cpu/turn_numbers.hpp"

HWY_BEFORE_NAMESPACE();
namespace lyre::cpu::HWY_NAMESPACE {

/// One draw is a long chain of dependent steps, so a processor that does one at a time is mostly idle.
/// This takes a token from each of several lanes, with no word or document in common, and makes their
/// proposals together. They are then accepted one by one against the true topic totals, which makes the
/// result that of sampling them in sequence.
///
/// A Proposal holds the turn's tokens. It is told of each lane's outer row by follow() and of its token by
/// begin(), proposes for all of them, and is then given each lane's topic by put() or move().
template <typename Proposal>
class LaneSampler {
  using Rows = typename Proposal::Rows;

 public:
  LaneSampler(Pass& pass, Rows& rows, Workspace& workspace)
      : proposal_(rows, workspace.scales, workspace.scratch),
        pass_(pass),
        workspace_(workspace),
        scales_(workspace.scales) {}

  void run() {
    Lanes& lanes = workspace_.lanes;
    lanes.start(pass_.outer, pass_.ranges, scales_);
    std::uint64_t longest = 0;
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      follow(lane);
      longest = std::max(longest, pass_.ranges[lane].size());
    }
    find_ready();
    constexpr std::uint64_t kLeastChecks = 32;
    constexpr std::uint64_t kMostTurnsUnchecked = 512;
    const std::uint64_t turns = std::clamp<std::uint64_t>(longest / kLeastChecks, 1, kMostTurnsUnchecked);
    do {
      pass_.moves != nullptr ? take_turns<true>(turns) : take_turns<false>(turns);
    } while (!ready_.empty() && (pass_.time_is_up == nullptr || !(*pass_.time_is_up)()));
    for (std::size_t lane = 0; lane < kLanes; ++lane) leave(lane);
    lanes.stop(pass_.ranges);
  }

 private:
  static constexpr LaneSet kAllLanes{(1U << kLanes) - 1};
  static constexpr std::size_t kStreamAhead = 32;
  static constexpr std::size_t kTurnsDrawnAtOnce = 8;
  static constexpr std::size_t kNumbers = kTurnsDrawnAtOnce * kLanes;

  template <bool kReadOnly>
  HWY_NOINLINE void take_turns(std::uint64_t turns) {
    const NarrowSpan inner_rows = pass_.tokens.inner_rows.span();
    Topic* const topics = pass_.tokens.topics.data();
    const TopicScales::Totals totals = scales_.totals();
    Move* moves = pass_.moves;

    for (const std::uint64_t last = turn_ + turns; !ready_.empty() && turn_ < last;) {
      const std::size_t first_number = turn_ % kTurnsDrawnAtOnce * kLanes;
      if (first_number == 0) draw_numbers();
      const std::uint64_t ahead = places_[turn_++ % kLanes] + kStreamAhead;
      const LaneSet lanes = !kReadOnly && HWY_UNLIKELY(rows_repeat()) ? first_of_each_row() : ready_;
      inner_rows.wide()
          ? begin_turn<kReadOnly>(lanes, inner_rows.data<std::uint32_t>(), topics, totals, ahead)
          : begin_turn<kReadOnly>(lanes, inner_rows.data<std::uint16_t>(), topics, totals, ahead);
      proposal_.propose(lanes, &uniforms_[first_number], {.key = numbers_.for_more(first_number)}, chosen_);

      const LaneSet doubtful = doubtful_lanes(&tolerances_[first_number]);
      if (Proposal::kUnrolled && HWY_LIKELY(lanes == kAllLanes && doubtful.empty())) {
#pragma GCC unroll 8
        for (std::size_t lane = 0; lane < kLanes; ++lane) accept(lane, topics, totals);
      } else {
        for (const std::size_t lane : lanes) {
          if (HWY_UNLIKELY(doubtful.has(lane))) decide_closely(lanes, lane, first_number + lane);
          accept(lane, topics, totals);
        }
      }
      for (const std::size_t lane : kReadOnly || Proposal::kLeavesTokenIn ? lanes & movers() : LaneSet()) {
        const std::uint64_t place = places_[lane] - 1;
        if constexpr (kReadOnly)
          *moves++ = {.inner_row = rows_[lane], .from = static_cast<Topic>(owns_[lane]), .to = topics[place]};
        if constexpr (Proposal::kLeavesTokenIn) proposal_.template move<kReadOnly>(lane, topics[place]);
      }
      if (HWY_UNLIKELY(!at_ends_.empty() || !suspects_.empty())) end_turn();
    }
    pass_.moves = moves;
  }

  template <bool kReadOnly>
  HWY_INLINE void begin_turn(LaneSet lanes, const auto* inner_rows, const Topic* topics,
                             const TopicScales::Totals& totals, std::uint64_t ahead) {
    // The hardware loses track of so many slow streams.
    __builtin_prefetch(inner_rows + ahead);
    __builtin_prefetch(topics + ahead);
    if (Proposal::kUnrolled && HWY_LIKELY(lanes == kAllLanes)) {
#pragma GCC unroll 8
      for (std::size_t lane = 0; lane < kLanes; ++lane) begin<kReadOnly>(lane, inner_rows, topics, totals);
    } else {
      for (const std::size_t lane : lanes) begin<kReadOnly>(lane, inner_rows, topics, totals);
    }
  }

  template <bool kReadOnly>
  HWY_INLINE void begin(std::size_t lane, const auto* inner_rows, const Topic* topics,
                        const TopicScales::Totals& totals) {
    const std::uint64_t place = places_[lane];
    if constexpr (kReadOnly) rows_[lane] = inner_rows[place];
    if constexpr (!kReadOnly) next_rows_[lane] = inner_rows[place + 1];
    const Topic own = topics[place];
    owns_[lane] = own;
    // Now, or the processor would read these totals ahead of the last lanes' writes, and have to go back.
    if (HWY_UNLIKELY(totals.take(own))) suspect(own);
    proposal_.template begin<kReadOnly>(lane, inner_rows + place, own);
    if constexpr (kReadOnly) proposal_.next_has_same_row(lane, inner_rows[place + 1] == inner_rows[place]);
  }

  HWY_INLINE void accept(std::size_t lane, Topic* topics, const TopicScales::Totals& totals) {
    const auto topic = static_cast<Topic>(chosen_[lane]);
    totals.put(topic);
    const std::uint64_t place = places_[lane]++;
    topics[place] = topic;
    if constexpr (!Proposal::kLeavesTokenIn) proposal_.put(lane, topic);
    if (HWY_UNLIKELY(place + 1 == run_ends_[lane])) at_ends_.add_if(true, lane);
  }

  /// Those whose proposals might fail, were all the other tokens to join the topic.
  [[nodiscard]] HWY_INLINE LaneSet doubtful_lanes(const float* tolerances) const {
    const TopicScales::Scale* const scales = &scales_[0];
    return lanes_where([&](Across tag, std::size_t first) HWY_ATTR {
      const hn::RebindToSigned<Across> ints;
      const auto excess = hn::BitCast(ints, collect(tag, [&](std::size_t lane) {
                                        return std::bit_cast<float>(scales[chosen_[first + lane]].excess);
                                      }));
      const auto bounds = collect(tag, [&](std::size_t lane) { return scales[chosen_[first + lane]].bound; });
      const auto most = hn::ConvertTo(tag, hn::Add(excess, hn::Set(ints, kLanes - 1)));
      return hn::Gt(hn::Mul(most, bounds), hn::LoadU(tag, tolerances + first));
    });
  }

  [[nodiscard]] HWY_INLINE LaneSet movers() const {
    return lanes_where([&](Across tag, std::size_t first) HWY_ATTR {
      const hn::RebindToUnsigned<Across> topics;
      return hn::RebindMask(tag,
                            hn::Ne(hn::LoadU(topics, &chosen_[first]), hn::LoadU(topics, &owns_[first])));
    });
  }

  [[nodiscard]] HWY_INLINE bool rows_repeat() const {
    const hn::RebindToUnsigned<Across> tag;
    if constexpr (hn::MaxLanes(tag) < kLanes) {
      bool repeats = false;
      for (std::size_t lane = 1; lane < kLanes; ++lane) {
        for (std::size_t other = 0; other < lane; ++other) repeats |= next_rows_[lane] == next_rows_[other];
      }
      return repeats;
    }
    static constexpr std::array<std::int32_t, 12> kRound{0, 1, 2, 3, 4, 5, 6, 7, 0, 1, 2, 3};
    const auto rows = hn::LoadU(tag, next_rows_.data());
    const auto same_as = [&](std::size_t ahead) HWY_ATTR {
      return hn::Eq(rows, hn::TableLookupLanes(rows, hn::SetTableIndices(tag, &kRound[ahead])));
    };
    return !hn::AllFalse(tag, hn::Or(hn::Or(same_as(1), same_as(2)), hn::Or(same_as(3), same_as(4))));
  }

  /// Of lanes that want the same inner row, one goes. They take turns, or quick lanes would pile up behind a
  /// slow one.
  [[nodiscard]] HWY_NOINLINE LaneSet first_of_each_row() const {
    LaneSet lanes = ready_;
    for (const std::size_t lane : ready_) {
      LaneSet rivals;
      for (std::size_t other = 0; other < kLanes; ++other)
        rivals.add_if(next_rows_[other] == next_rows_[lane], other);
      const std::uint32_t ahead = turn_ % 2 == 0 ? (1U << lane) - 1 : ~1U << lane;
      lanes.bits ^= static_cast<std::uint32_t>((rivals.bits & ready_.bits & ahead) != 0) << lane;
    }
    return lanes;
  }

  /// Takes up a lane's new run, if it has one.
  void follow(std::size_t lane) {
    const Lane& walk = workspace_.lanes[lane];
    places_[lane] = walk.token;
    run_ends_[lane] = walk.run_end;
    if (walk.open == nullptr) {
      next_rows_[lane] = ~static_cast<std::uint32_t>(lane);
      return;
    }
    next_rows_[lane] = pass_.tokens.inner_rows[walk.token];
    proposal_.follow(lane, walk.open->row);
  }

  void leave(std::size_t lane) {
    Lane& walk = workspace_.lanes[lane];
    walk.token = places_[lane];
    if constexpr (Proposal::kUnrolled) {
      if (walk.open != nullptr) proposal_.leave(lane);
    }
  }

  /// In an exact chain, a lane waits for as long as an earlier one has its outer row.
  void find_ready() {
    ready_ = {};
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      OpenRow* const open = workspace_.lanes[lane].open;
      if (open != nullptr)
        ready_.add_if(std::exchange(open->turn, turn_ + 1) != turn_ + 1 || !pass_.exact, lane);
    }
  }

  HWY_NOINLINE void suspect(Topic topic) { suspects_.push_back(topic); }

  /// The rarer things that a turn leaves to do.
  HWY_NOINLINE void end_turn() {
    for (const Topic topic : suspects_) {
      if (!scales_.needs_renewing(topic)) continue;
      const double old_token_mass = scales_[topic].token_mass;
      scales_.renew(topic);
      workspace_.lanes.rescale(topic, old_token_mass, scales_);
    }
    suspects_.clear();
    if (at_ends_.empty()) return;
    for (const std::size_t lane : std::exchange(at_ends_, {})) {
      leave(lane);
      workspace_.lanes.next_run(workspace_.lanes[lane], scales_);
      follow(lane);
    }
    find_ready();
  }

  /// For several turns at once, in a loop that the compiler vectorises.
  HWY_NOINLINE void draw_numbers() {
    const TurnNumbers numbers = numbers_ = {.key = pass_.random.at(pass_.first_number + (turn_ * kLanes))};
#pragma omp simd
    for (std::uint32_t number = 0; number < kNumbers; ++number) {
      uniforms_[number] = numbers.for_point(number);
      tolerances_[number] = TopicScales::tolerance(numbers.for_acceptance(number));
    }
  }

  /// Against the true totals, in which the tokens of later lanes still count.
  HWY_NOINLINE void decide_closely(LaneSet lanes, std::size_t lane, std::size_t number) {
    const TopicScales::Totals totals = scales_.totals();
    const LaneSet later{lanes.bits & (~1U << lane)};
    for (const std::size_t other : later) totals.put(owns_[other]);
    const auto topic = static_cast<Topic>(chosen_[lane]);
    if (!totals.accepts(topic, tolerances_[number]))
      chosen_[lane] = decide_after_rejection(lane, topic, numbers_.for_more(kNumbers + number));
    for (const std::size_t other : later) static_cast<void>(totals.take(owns_[other]));
  }

  Topic decide_after_rejection(std::size_t lane, Topic rejected, std::uint64_t seed) {
    if (rejected < scales_.topics()) suspect(rejected);
    Random random(seed, Purpose::kSampling);
    // Only nearly empty topics have loose bounds. Any exact draw may follow a rejection, so where those
    // take most of the proposals, the plain formula ends the search.
    constexpr int kMostProposals = 8;
    for (int proposals = 1; proposals < kMostProposals; ++proposals) {
      const Topic topic = proposal_.propose_again(lane, random);
      if (scales_.totals().accepts(topic, TopicScales::tolerance(unit_float(random.next())))) return topic;
    }
    if constexpr (Proposal::kLeavesTokenIn) proposal_.forget_pick(lane);
    return draw_plainly(lane, random.uniform());
  }

  Topic draw_plainly(std::size_t lane, double uniform) {
    const auto own = static_cast<Topic>(owns_[lane]);
    const RowPriors& priors = scales_.priors();
    std::vector<double>& weights = workspace_.exact_weights;
    const float* const inner_priors = priors.of_inner_row(pass_.tokens.inner_rows[places_[lane]]);
    weights.assign(inner_priors, inner_priors + scales_.topics());
    const Count own_count = Proposal::kLeavesTokenIn ? 1 : 0;
    proposal_.for_each_inner_count(
        lane, [&](Topic topic, Count count) { weights[topic] += count - (topic == own ? own_count : 0); });
    for (std::size_t index = 0; index < weights.size(); ++index) {
      const auto topic = static_cast<Topic>(index);
      const Count outer = workspace_.lanes[lane].open->row.count(topic) - (topic == own ? own_count : 0);
      const std::int64_t total = scales_.total(topic);
      weights[topic] *=
          (outer + static_cast<double>(priors.outer[topic])) / (static_cast<double>(total) + priors.beta_sum);
    }
    std::partial_sum(weights.begin(), weights.end(), weights.begin());
    const auto drawn = std::upper_bound(weights.begin(), weights.end() - 1, uniform * weights.back());
    return static_cast<Topic>(drawn - weights.begin());
  }

  Proposal proposal_;
  ByLane<std::uint64_t> places_{};  ///< Of the next tokens.
  ByLane<std::uint64_t> run_ends_{};
  ByLane<std::uint32_t> chosen_{};     ///< Topic K stands for a proposal that failed.
  ByLane<std::uint32_t> owns_{};       ///< The topics that the tokens had.
  ByLane<std::uint32_t> next_rows_{};  ///< Inner ones, unless they are only read.
  ByLane<std::uint32_t> rows_{};       ///< This turn's, if they are.
  LaneSet ready_;
  LaneSet at_ends_;  ///< Of their runs, after this turn.
  TurnNumbers numbers_;
  std::array<float, kNumbers> uniforms_;
  std::array<float, kNumbers> tolerances_;
  std::vector<Topic> suspects_;  ///< Topics whose bounds may be too tight or too loose.
  std::uint64_t turn_ = 0;
  Pass& pass_;
  Workspace& workspace_;
  TopicScales& scales_;
};

template <typename Proposal>
void sample_with(Pass& pass, Workspace& workspace) {
  workspace.scratch.resize(workspace.scales.topics());
  LaneSampler<Proposal>(pass, std::get<typename Proposal::Rows>(pass.inner), workspace).run();
}

/// The smallest unrolled kernel that holds the topics. Narrow vectors get fewer sizes, to spare the compiler.
template <std::uint32_t kMostTopics = 16>
auto dense_sampler(std::size_t topics) -> void (*)(Pass&, Workspace&) {
  constexpr std::uint32_t kWidth = hn::MaxLanes(FloatsUpTo<kBlock>());
  if constexpr (kMostTopics > 64) {
    return &sample_with<DenseProposal<0>>;
  } else {
    if (topics <= kMostTopics) return &sample_with<DenseProposal<kMostTopics>>;
    return dense_sampler<kMostTopics + (kWidth < 8 ? 16 : kWidth)>(topics);
  }
}

inline auto choose_sampler(const InnerRows& inner, const TopicScales& scales) {
  if (std::holds_alternative<SparseRows<std::uint16_t>>(inner))
    return &sample_with<SparseProposal<std::uint16_t>>;
  if (std::holds_alternative<SparseRows<std::uint32_t>>(inner))
    return &sample_with<SparseProposal<std::uint32_t>>;
  if (scales.priors().own_rows != nullptr) return &sample_with<DenseProposal<0>>;
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  if (RoundedProposal::suits(std::get<DenseRows>(inner), scales)) return &sample_with<RoundedProposal>;
#endif
  return dense_sampler(scales.topics());
}

template <typename Proposal>
void move_if_suited(InnerRows& inner, std::span<const Move> moves) {
  if (auto* rows = std::get_if<typename Proposal::Rows>(&inner)) Proposal::make_moves(*rows, moves);
}

// Highway's dispatch table needs external linkage, and a function that is no template.
// NOLINTBEGIN(misc-use-internal-linkage)
void sample_pass_for_target(Pass& pass, Workspace& workspace) {
  choose_sampler(pass.inner, workspace.scales)(pass, workspace);
}
void make_moves_for_target(InnerRows& inner, std::span<const Move> moves) {
  move_if_suited<SparseProposal<std::uint16_t>>(inner, moves);
  move_if_suited<SparseProposal<std::uint32_t>>(inner, moves);
  move_if_suited<DenseTokens>(inner, moves);
}
std::int64_t compiled_target() { return HWY_TARGET; }
// NOLINTEND(misc-use-internal-linkage)

}  // namespace lyre::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lyre::cpu {

HWY_EXPORT(sample_pass_for_target);
HWY_EXPORT(make_moves_for_target);
HWY_EXPORT(compiled_target);

void sample_pass(Pass& pass, Workspace& workspace) {
  HWY_DYNAMIC_DISPATCH(sample_pass_for_target)(pass, workspace);
}

void make_moves(InnerRows& inner, std::span<const Move> moves) {
  HWY_DYNAMIC_DISPATCH(make_moves_for_target)(inner, moves);
}

std::int64_t chosen_target() { return HWY_DYNAMIC_DISPATCH(compiled_target)(); }

}  // namespace lyre::cpu
#endif
