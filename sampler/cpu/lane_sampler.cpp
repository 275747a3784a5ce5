#include "cpu/lane_sampler.hpp"

#include <algorithm>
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
template <typename Proposal>
class LaneSampler {
  using Rows = typename Proposal::Rows;

 public:
  LaneSampler(Pass& pass, Rows& rows, Workspace& workspace)
      : pass_(pass), rows_(rows), workspace_(workspace), scales_(workspace.scales) {}

  void run() {
    Lanes& lanes = workspace_.lanes;
    lanes.start(pass_.outer, pass_.ranges, scales_);
    std::uint64_t longest = 0;
    for (std::size_t index = 0; index < kLanes; ++index) {
      workspace_.scratch[index].resize(scales_.topics());
      tokens_[index].proposal.use(workspace_.scratch[index]);
      tokens_[index].lane = &lanes[index];
      if (lanes[index].open != nullptr) active_[active_count_++] = &tokens_[index];
      longest = std::max(longest, pass_.ranges[index].size());
    }
    constexpr std::uint64_t kLeastChecks = 32;
    constexpr std::uint64_t kMostTurnsUnchecked = 512;
    const std::uint64_t turns = std::clamp<std::uint64_t>(longest / kLeastChecks, 1, kMostTurnsUnchecked);
    do {
      pass_.moves != nullptr ? take_turns<true>(turns) : take_turns<false>(turns);
    } while (active_count_ > 0 && (pass_.time_is_up == nullptr || !(*pass_.time_is_up)()));
    lanes.stop(pass_.ranges);
  }

 private:
  static constexpr std::size_t kStreamAhead = 32;
  static constexpr std::size_t kTurnsDrawnAtOnce = 8;
  static constexpr std::size_t kNumbers = kTurnsDrawnAtOnce * kLanes;
  using Shared = typename Proposal::Shared;

  struct Token {
    Proposal proposal;
    Lane* lane = nullptr;
    OuterRow* outer = nullptr;
    std::uint32_t inner_row = 0;
    Topic own = 0;
    Topic chosen = 0;
  };
  using Turn = std::span<Token* const>;

  /// A list that is added to without a branch, for conditions that are hard to predict.
  struct TokenList {
    HWY_INLINE void add_if(bool condition, Token* token) {
      tokens[size] = token;
      size += condition ? 1 : 0;
    }
    [[nodiscard]] Turn all() const { return {tokens.data(), size}; }

    std::array<Token*, kLanes>& tokens;
    std::size_t size = 0;
  };

  template <bool kReadOnly>
  HWY_NOINLINE void take_turns(std::uint64_t turns) {
    const std::uint32_t* const inner_rows = pass_.tokens.inner_rows.data();
    Topic* const topics = pass_.tokens.topics.data();
    const Shared shared(rows_, scales_);
    const TopicScales::Totals totals = scales_.totals();
    Move* moves = pass_.moves;
    std::array<Token*, kLanes> taken;
    std::array<Token*, kLanes> moving;

    for (const std::uint64_t last = turn_ + turns; active_count_ > 0 && turn_ < last;) {
      const std::size_t first_number = turn_ % kTurnsDrawnAtOnce * kLanes;
      if (first_number == 0) draw_numbers();
      const Turn turn = begin_turn<kReadOnly>(shared, taken);
      for (Token* const token : turn) token->proposal.weigh(shared, *token->outer);
      for (Token* const token : turn) token->proposal.scan();
      TokenList unplaced{moving};
      for (std::size_t number = first_number; Token* const token : turn) {
        token->proposal.pick(uniforms_[number++]);
        if constexpr (Proposal::kLeavesTokenIn) unplaced.add_if(token->proposal.is_unplaced(), token);
      }
      if constexpr (Proposal::kLeavesTokenIn) {
        for (std::size_t number = first_number; Token* const token : unplaced.all())
          token->proposal.place(shared, *token->outer, numbers_.for_more(number++));
      }

      TokenList movers{moving};
      for (std::size_t number = first_number; Token* const token : turn) {
        const Topic own = token->own;
        if (HWY_UNLIKELY(totals.take(own))) suspects_.push_back(own);
        Topic topic = token->proposal.picked(shared, *token->outer);
        if (HWY_UNLIKELY(!totals.accepts(topic, tolerances_[number])))
          topic = decide_after_rejection(*token, topic,
                                         Random(numbers_.for_more(kNumbers + number), Purpose::kSampling));
        totals.put(topic);
        ++number;

        const std::uint64_t place = token->lane->token++;
        topics[place] = topic;
        if constexpr (kReadOnly) {
          *moves = {.inner_row = token->inner_row, .from = own, .to = topic};
          moves += topic != own ? 1 : 0;
          token->proposal.next_has_same_row(inner_rows[place + 1] == token->inner_row);
        }
        if constexpr (Proposal::kLeavesTokenIn) {
          token->chosen = topic;
          movers.add_if(topic != own, token);
        } else {
          token->proposal.put(shared, topic, *token->outer);
        }
        if (HWY_UNLIKELY(place + 1 == token->lane->run_end)) at_ends_[at_end_count_++] = token;
      }
      if constexpr (Proposal::kLeavesTokenIn) {
        for (Token* const token : movers.all())
          token->proposal.move(token->chosen, rows_, kReadOnly, *token->outer, scales_);
      }
      if (HWY_UNLIKELY(at_end_count_ > 0 || !suspects_.empty())) end_turn();
    }
    pass_.moves = moves;
  }

  /// A lane waits a turn for a row that an earlier one has.
  template <bool kReadOnly>
  HWY_INLINE Turn begin_turn(const Shared& shared, std::array<Token*, kLanes>& taken) {
    const std::uint32_t* const inner_rows = pass_.tokens.inner_rows.data();
    const Topic* const topics = pass_.tokens.topics.data();
    const std::uint64_t turn = ++turn_;
    const bool exact = pass_.exact;
    // The hardware loses track of so many slow streams.
    const std::uint64_t ahead = tokens_[turn % kLanes].lane->token + kStreamAhead;
    __builtin_prefetch(inner_rows + ahead);
    __builtin_prefetch(topics + ahead);

    std::size_t count = 0;
    for (Token* const token : Turn(active_.data(), active_count_)) {
      const std::uint64_t place = token->lane->token;
      OpenRow& open = *token->lane->open;
      const std::uint32_t inner_row = inner_rows[place];
      if (exact && HWY_UNLIKELY(std::exchange(open.turn, turn) == turn)) continue;
      if constexpr (!kReadOnly) {
        // Rows that share a stamp, and stamps that wrap round, only make a lane wait when it need not.
        const auto stamp = static_cast<std::uint16_t>(turn);
        if (HWY_UNLIKELY(std::exchange(stamps_[inner_row % stamps_.size()], stamp) == stamp)) continue;
      }
      Proposal::prefetch(shared, inner_rows + place);
      taken[count++] = token;
      token->outer = &open.row;
      token->inner_row = inner_row;
      token->own = topics[place];
      token->proposal.begin(shared, inner_row, topics[place], kReadOnly, open.row);
    }
    return {taken.data(), count};
  }

  /// The rarer things that a turn leaves to do.
  HWY_NOINLINE void end_turn() {
    for (const Topic topic : suspects_) {
      if (!scales_.needs_renewing(topic)) continue;
      const double old_token_mass = scales_[topic].token_mass;
      scales_.renew(topic);
      workspace_.lanes.rescale(topic, old_token_mass, scales_);
    }
    suspects_.clear();
    for (Token* const token : Turn(at_ends_.data(), std::exchange(at_end_count_, 0))) {
      if (!workspace_.lanes.next_run(*token->lane, scales_))
        active_count_ =
            std::remove(active_.begin(), active_.begin() + active_count_, token) - active_.begin();
    }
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

  HWY_NOINLINE Topic decide_after_rejection(Token& token, Topic rejected, Random random) {
    if (rejected < scales_.topics()) suspects_.push_back(rejected);
    // Only nearly empty topics have loose bounds. Any exact draw may follow a rejection, so where those
    // take most of the proposals, the plain formula ends the search.
    constexpr int kMostProposals = 8;
    const Shared shared(rows_, scales_);
    for (int proposals = 1; proposals < kMostProposals; ++proposals) {
      token.proposal.pick(unit_float(random.next()));
      if constexpr (Proposal::kLeavesTokenIn) {
        if (token.proposal.is_unplaced()) token.proposal.place(shared, *token.outer, random.next());
      }
      const Topic topic = token.proposal.picked(shared, *token.outer);
      if (scales_.totals().accepts(topic, TopicScales::tolerance(unit_float(random.next())))) return topic;
    }
    if constexpr (Proposal::kLeavesTokenIn) token.proposal.forget_pick();
    return draw_plainly(token, random.uniform());
  }

  Topic draw_plainly(const Token& token, double uniform) {
    const RowPriors& priors = scales_.priors();
    std::vector<double>& weights = workspace_.exact_weights;
    const float* const inner_priors = priors.of_inner_row(token.inner_row);
    weights.assign(inner_priors, inner_priors + scales_.topics());
    const Count own_count = Proposal::kLeavesTokenIn ? 1 : 0;
    token.proposal.for_each_inner_count(weights.size(), [&](Topic topic, Count count) {
      weights[topic] += count - (topic == token.own ? own_count : 0);
    });
    for (std::size_t index = 0; index < weights.size(); ++index) {
      const auto topic = static_cast<Topic>(index);
      const Count outer = token.outer->count(topic) - (topic == token.own ? own_count : 0);
      const std::int64_t total = scales_.total(topic);
      weights[topic] *=
          (outer + static_cast<double>(priors.outer[topic])) / (static_cast<double>(total) + priors.beta_sum);
    }
    std::partial_sum(weights.begin(), weights.end(), weights.begin());
    const auto drawn = std::upper_bound(weights.begin(), weights.end() - 1, uniform * weights.back());
    return static_cast<Topic>(drawn - weights.begin());
  }

  std::array<Token, kLanes> tokens_{};
  TurnNumbers numbers_;
  std::array<float, kNumbers> uniforms_;
  std::array<float, kNumbers> tolerances_;
  std::array<Token*, kLanes> active_{};
  std::size_t active_count_ = 0;
  std::array<Token*, kLanes> at_ends_{};  ///< Of their runs, after this turn.
  std::size_t at_end_count_ = 0;
  std::vector<Topic> suspects_;  ///< Topics whose bounds may be too tight or too loose.
  std::uint64_t turn_ = 0;
  std::array<std::uint16_t, 1024> stamps_{};  ///< The last turn that took an inner row.
  Pass& pass_;
  Rows& rows_;
  Workspace& workspace_;
  TopicScales& scales_;
};

template <typename Proposal>
void sample_with(Pass& pass, Workspace& workspace) {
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
  if (scales.priors().own_rows != nullptr) return &sample_with<DenseProposal<0, true>>;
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
  move_if_suited<DenseToken>(inner, moves);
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
