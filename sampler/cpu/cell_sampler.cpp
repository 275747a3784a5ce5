#include "cpu/cell_sampler.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/cell_sampler.cpp"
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
class CellSampler {
  using Rows = typename Proposal::Rows;

 public:
  CellSampler(const Cell& cell, Rows& rows, Workspace& workspace)
      : cell_(cell), rows_(rows), workspace_(workspace), scales_(workspace.scales) {}

  HWY_NOINLINE void run() {
    std::size_t active = 0;
    for (std::size_t index = 0; index < kLanes; ++index) {
      Lane& lane = workspace_.lanes[index];
      if (lane.start(cell_.segments[index], cell_.tokens.runs, cell_.groups[index], scales_)) {
        lanes_[active++] = &lane;
      }
      workspace_.scratch[index].resize(scales_.topics());
      tokens_[index].proposal.use(workspace_.scratch[index]);
    }
    const std::uint32_t* inner_rows = cell_.tokens.inner_rows.data();
    Topic* topics = cell_.tokens.topics.data();
    // A turn samples at least one token, so no two cells of a tile use the same numbers.
    std::uint64_t numbers_used = cell_.segments[0].first_token * kLanes;

    while (active > 0) {
      draw_numbers(std::exchange(numbers_used, numbers_used + kLanes));
      Token* end = tokens_.data();
      for (std::size_t index = 0; index < active; ++index) {
        Lane& lane = *lanes_[index];
        const std::uint32_t inner_row = inner_rows[lane.token];
        if (HWY_UNLIKELY(std::exchange(busy(inner_row), true))) continue;  // This lane waits a turn.
        // The hardware loses track of so many slow streams.
        __builtin_prefetch(inner_rows + lane.token + kStreamAhead);
        __builtin_prefetch(topics + lane.token + kStreamAhead);
        Proposal::prefetch(rows_, inner_rows + lane.token);
        Token& token = *end++;
        token.lane = &lane;
        token.inner_row = inner_row;
        token.own = topics[lane.token];
        token.proposal.begin(inner_row, token.own, rows_, lane.row, scales_);
      }
      for (Token* token = tokens_.data(); token != end; ++token)
        token->proposal.weigh(rows_, token->lane->row, scales_);
      const float* uniform = uniforms_.data();
      for (Token* token = tokens_.data(); token != end; ++token) token->proposal.scan_and_pick(*uniform++);
      bool bounds_stale = false;
      std::size_t number = 0;
      for (Token* token = tokens_.data(); token != end; ++token) {
        Lane& lane = *token->lane;
        const Topic topic = topics[lane.token] = token->chosen = decide(*token, number++);
        bounds_stale |= token->proposal.end(topic, rows_, lane.row, scales_);
        busy(token->inner_row) = false;
        if (HWY_UNLIKELY(!lane.advance(scales_))) {
          active = std::remove(lanes_.begin(), lanes_.begin() + active, &lane) - lanes_.begin();
        }
      }
      if (HWY_UNLIKELY(bounds_stale)) renew_bounds(end);
    }
  }

 private:
  static constexpr std::size_t kStreamAhead = 32;

  struct Token {
    Proposal proposal;
    Lane* lane = nullptr;
    std::uint32_t inner_row = 0;
    Topic own = 0;
    Topic chosen = 0;
  };

  /// Rows that share a flag only make a lane wait when it need not.
  HWY_INLINE bool& busy(std::uint32_t inner_row) { return busy_[inner_row % busy_.size()]; }

  /// For a whole turn at once, in a loop that the compiler vectorises.
  HWY_INLINE void draw_numbers(std::uint64_t first) {
    const Random random = cell_.random;
#pragma omp simd
    for (std::size_t number = 0; number < kLanes; ++number) {
      const std::uint64_t bits = bits_[number] = random.at(first + number);
      uniforms_[number] = unit_float(bits);
      tolerances_[number] = TopicScales::tolerance(unit_float(bits >> 32U));
    }
  }

  HWY_INLINE Topic decide(Token& token, std::size_t number) {
    const Topic topic = token.proposal.picked(rows_, token.lane->row, scales_, bits_[number]);
    if (HWY_LIKELY(scales_.accepts(topic, token.own, tolerances_[number]))) return topic;
    return decide_after_rejection(token, Random(bits_[number], Purpose::kSampling));
  }

  HWY_NOINLINE Topic decide_after_rejection(Token& token, Random random) {
    // Only nearly empty topics have loose bounds. Any exact draw may follow a rejection, so where those
    // take most of the proposals, the plain formula ends the search.
    constexpr int kMostProposals = 8;
    for (int proposals = 1; proposals < kMostProposals; ++proposals) {
      token.proposal.pick(unit_float(random.next()));
      const Topic topic = token.proposal.picked(rows_, token.lane->row, scales_, random.next());
      if (scales_.accepts(topic, token.own, TopicScales::tolerance(unit_float(random.next())))) return topic;
    }
    token.proposal.forget_pick();
    return draw_plainly(token, random.uniform());
  }

  Topic draw_plainly(const Token& token, double uniform) {
    const CellPriors& priors = scales_.priors();
    std::vector<double>& weights = workspace_.exact_weights;
    weights.assign(priors.inner.begin(),
                   priors.inner.begin() + static_cast<std::ptrdiff_t>(scales_.topics()));
    const Count own_count = Proposal::kLeavesTokenIn ? 1 : 0;
    rows_.for_each(token.inner_row, [&](Topic topic, Count count) {
      weights[topic] += count - (topic == token.own ? own_count : 0);
    });
    for (std::size_t index = 0; index < weights.size(); ++index) {
      const auto topic = static_cast<Topic>(index);
      const Count outer = token.lane->row.count(topic) - (topic == token.own ? own_count : 0);
      const std::int64_t total = scales_.total(topic) - (topic == token.own ? 1 : 0);
      weights[topic] *=
          (outer + static_cast<double>(priors.outer[topic])) / (static_cast<double>(total) + priors.beta_sum);
    }
    std::partial_sum(weights.begin(), weights.end(), weights.begin());
    const auto drawn = std::upper_bound(weights.begin(), weights.end() - 1, uniform * weights.back());
    return static_cast<Topic>(drawn - weights.begin());
  }

  HWY_NOINLINE void renew_bounds(const Token* end) {
    for (const Token* token = tokens_.data(); token != end; ++token) {
      for (const Topic topic : {token->own, token->chosen}) {
        if (!scales_.too_tight(topic) && !scales_.too_loose(topic)) continue;
        const double old_token_mass = scales_[topic].token_mass;
        scales_.renew(topic);
        for (Lane& lane : workspace_.lanes) lane.row.rescale(topic, old_token_mass, scales_);
      }
    }
  }

  std::array<Token, kLanes> tokens_{};
  std::array<std::uint64_t, kLanes> bits_{};
  std::array<float, kLanes> uniforms_{};
  std::array<float, kLanes> tolerances_{};
  std::array<Lane*, kLanes> lanes_{};
  std::array<bool, 2048> busy_{};
  const Cell& cell_;
  Rows& rows_;
  Workspace& workspace_;
  TopicScales& scales_;
};

template <typename Proposal>
void sample_if_suited(const Cell& cell, Workspace& workspace) {
  if (auto* rows = std::get_if<typename Proposal::Rows>(&cell.tile))
    CellSampler<Proposal>(cell, *rows, workspace).run();
}

// Highway's dispatch table needs external linkage, and a function that is no template.
// NOLINTBEGIN(misc-use-internal-linkage)
void sample_cell_for_target(const Cell& cell, Workspace& workspace) {
  sample_if_suited<SparseProposal<std::uint16_t>>(cell, workspace);
  sample_if_suited<SparseProposal<std::uint32_t>>(cell, workspace);
  sample_if_suited<DenseProposal>(cell, workspace);
}
std::int64_t compiled_target() { return HWY_TARGET; }
// NOLINTEND(misc-use-internal-linkage)

}  // namespace lyre::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lyre::cpu {

HWY_EXPORT(sample_cell_for_target);
HWY_EXPORT(compiled_target);

void sample_cell(const Cell& cell, Workspace& workspace) {
  HWY_DYNAMIC_DISPATCH(sample_cell_for_target)(cell, workspace);
}

std::int64_t chosen_target() { return HWY_DYNAMIC_DISPATCH(compiled_target)(); }

}  // namespace lyre::cpu
#endif
