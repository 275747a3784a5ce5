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
#include "cpu/sparse_proposal-inl.hpp"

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

  struct Token {
    Proposal proposal;
    Lane* lane = nullptr;
    OuterRow* outer = nullptr;
    std::uint32_t inner_row = 0;
    Topic own = 0;
    Topic chosen = 0;
  };
  using Turn = std::span<Token* const>;

  template <bool kReadOnly>
  HWY_NOINLINE void take_turns(std::uint64_t turns) {
    const std::uint32_t* const inner_rows = pass_.tokens.inner_rows.data();
    Topic* const topics = pass_.tokens.topics.data();
    const std::size_t lines = Proposal::typical_lines(rows_);
    const bool exact = pass_.exact;
    Move* moves = pass_.moves;
    std::array<Token*, kLanes> taken;

    for (const std::uint64_t last = turn_ + turns; active_count_ > 0 && turn_ < last;) {
      // A turn samples at least one token, so no two passs of a batch use the same numbers.
      draw_numbers(pass_.first_number + (turn_++ * kLanes));
      std::size_t count = 0;
      for (Token* const token : Turn(active_.data(), active_count_)) {
        const Lane& lane = *token->lane;
        const std::uint32_t inner_row = inner_rows[lane.token];
        // A lane waits a turn for a row that an earlier one has.
        if (exact && HWY_UNLIKELY(std::exchange(lane.open->turn, turn_) == turn_)) continue;
        if (!kReadOnly && HWY_UNLIKELY(std::exchange(busy(inner_row), true))) continue;
        // The hardware loses track of so many slow streams.
        __builtin_prefetch(inner_rows + lane.token + kStreamAhead);
        __builtin_prefetch(topics + lane.token + kStreamAhead);
        Proposal::prefetch(rows_, inner_rows + lane.token, lines);
        taken[count++] = token;
        token->outer = &lane.open->row;
        token->inner_row = inner_row;
        token->own = topics[lane.token];
        token->proposal.begin(inner_row, token->own, rows_, kReadOnly, *token->outer, scales_);
      }
      const Turn turn(taken.data(), count);
      for (Token* const token : turn) token->proposal.weigh(*token->outer, scales_);
      for (std::size_t number = 0; number < count; ++number)
        taken[number]->proposal.scan_and_pick(uniforms_[number]);
      bool bounds_stale = false;
      for (std::size_t number = 0; number < count; ++number) {
        Token& token = *taken[number];
        Lane& lane = *token.lane;
        const Topic topic = topics[lane.token] = token.chosen = decide(token, number);
        bool repeats = false;
        if constexpr (kReadOnly) {
          *moves = {.inner_row = token.inner_row, .from = token.own, .to = topic};
          moves += topic != token.own ? 1 : 0;
          repeats = inner_rows[lane.token + 1] == token.inner_row;
        } else {
          busy(token.inner_row) = false;
        }
        bounds_stale |= token.proposal.end(topic, rows_, kReadOnly, repeats, *token.outer, scales_);
        if (HWY_UNLIKELY(!workspace_.lanes.advance(lane, scales_))) {
          active_count_ =
              std::remove(active_.begin(), active_.begin() + active_count_, &token) - active_.begin();
        }
      }
      if (HWY_UNLIKELY(bounds_stale)) renew_bounds(turn);
    }
    pass_.moves = moves;
  }

  /// Rows that share a flag only make a lane wait when it need not.
  HWY_INLINE bool& busy(std::uint32_t inner_row) { return busy_[inner_row % busy_.size()]; }

  /// For a whole turn at once, in a loop that the compiler vectorises.
  HWY_INLINE void draw_numbers(std::uint64_t first) {
    const Random random = pass_.random;
#pragma omp simd
    for (std::size_t number = 0; number < kLanes; ++number) {
      const std::uint64_t bits = bits_[number] = random.at(first + number);
      uniforms_[number] = unit_float(bits);
      tolerances_[number] = TopicScales::tolerance(unit_float(bits >> 32U));
    }
  }

  HWY_INLINE Topic decide(Token& token, std::size_t number) {
    const Topic topic = token.proposal.picked(rows_, *token.outer, scales_, bits_[number]);
    if (HWY_LIKELY(scales_.accepts(topic, token.own, tolerances_[number]))) return topic;
    return decide_after_rejection(token, Random(bits_[number], Purpose::kSampling));
  }

  HWY_NOINLINE Topic decide_after_rejection(Token& token, Random random) {
    // Only nearly empty topics have loose bounds. Any exact draw may follow a rejection, so where those
    // take most of the proposals, the plain formula ends the search.
    constexpr int kMostProposals = 8;
    for (int proposals = 1; proposals < kMostProposals; ++proposals) {
      token.proposal.pick(unit_float(random.next()));
      const Topic topic = token.proposal.picked(rows_, *token.outer, scales_, random.next());
      if (scales_.accepts(topic, token.own, TopicScales::tolerance(unit_float(random.next())))) return topic;
    }
    token.proposal.forget_pick();
    return draw_plainly(token, random.uniform());
  }

  Topic draw_plainly(const Token& token, double uniform) {
    const RowPriors& priors = scales_.priors();
    std::vector<double>& weights = workspace_.exact_weights;
    weights.assign(priors.inner.begin(),
                   priors.inner.begin() + static_cast<std::ptrdiff_t>(scales_.topics()));
    const Count own_count = Proposal::kLeavesTokenIn ? 1 : 0;
    token.proposal.for_each_inner_count(weights.size(), [&](Topic topic, Count count) {
      weights[topic] += count - (topic == token.own ? own_count : 0);
    });
    for (std::size_t index = 0; index < weights.size(); ++index) {
      const auto topic = static_cast<Topic>(index);
      const Count outer = token.outer->count(topic) - (topic == token.own ? own_count : 0);
      const std::int64_t total = scales_.total(topic) - (topic == token.own ? 1 : 0);
      weights[topic] *=
          (outer + static_cast<double>(priors.outer[topic])) / (static_cast<double>(total) + priors.beta_sum);
    }
    std::partial_sum(weights.begin(), weights.end(), weights.begin());
    const auto drawn = std::upper_bound(weights.begin(), weights.end() - 1, uniform * weights.back());
    return static_cast<Topic>(drawn - weights.begin());
  }

  HWY_NOINLINE void renew_bounds(Turn turn) {
    for (const Token* const token : turn) {
      for (const Topic topic : {token->own, token->chosen}) {
        if (!scales_.too_tight(topic) && !scales_.too_loose(topic)) continue;
        const double old_token_mass = scales_[topic].token_mass;
        scales_.renew(topic);
        workspace_.lanes.rescale(topic, old_token_mass, scales_);
      }
    }
  }

  std::array<Token, kLanes> tokens_{};
  std::array<std::uint64_t, kLanes> bits_{};
  std::array<float, kLanes> uniforms_{};
  std::array<float, kLanes> tolerances_{};
  std::array<Token*, kLanes> active_{};
  std::size_t active_count_ = 0;
  std::uint64_t turn_ = 0;
  std::array<bool, 2048> busy_{};
  Pass& pass_;
  Rows& rows_;
  Workspace& workspace_;
  TopicScales& scales_;
};

template <typename Proposal>
void sample_if_suited(Pass& pass, Workspace& workspace) {
  if (auto* rows = std::get_if<typename Proposal::Rows>(&pass.inner))
    LaneSampler<Proposal>(pass, *rows, workspace).run();
}

template <typename Proposal>
void move_if_suited(InnerRows& inner, std::span<const Move> moves) {
  if (auto* rows = std::get_if<typename Proposal::Rows>(&inner)) Proposal::make_moves(*rows, moves);
}

// Highway's dispatch table needs external linkage, and a function that is no template.
// NOLINTBEGIN(misc-use-internal-linkage)
void sample_pass_for_target(Pass& pass, Workspace& workspace) {
  sample_if_suited<SparseProposal<std::uint16_t>>(pass, workspace);
  sample_if_suited<SparseProposal<std::uint32_t>>(pass, workspace);
  sample_if_suited<DenseProposal>(pass, workspace);
}
void make_moves_for_target(InnerRows& inner, std::span<const Move> moves) {
  move_if_suited<SparseProposal<std::uint16_t>>(inner, moves);
  move_if_suited<SparseProposal<std::uint32_t>>(inner, moves);
  move_if_suited<DenseProposal>(inner, moves);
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
