// Expectation-maximisation of one document's proportions. With c_w for a word's tokens in the document, x_kw
// for its weights, and lean_k = (alpha_k + tokens_k) / mass_k, a step is
//
//     p_w      = sum_k lean_k x_kw + beta sum_k lean_k
//     tokens_k = lean_k sum_w (c_w / p_w) (x_kw + beta)
//
// so beta is handled once for all words, and a word costs only as much as its row has entries.

#include "cpu/fold_in.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "cpu/cpu_kernel.hpp"
#include "sampler/fold_in_order.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/fold_in.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#ifndef LYRE_CPU_FOLD_IN_STATE
#define LYRE_CPU_FOLD_IN_STATE
namespace lyre {

struct FoldIn::State {
  static constexpr std::size_t kColumns = fold_in::kColumns;
  static constexpr std::size_t kRowsAtOnce = fold_in::kRowsAtOnce;

  struct alignas(kColumns * sizeof(float)) Block {
    std::array<float, kColumns> values{};
  };
  /// A value for each topic, and zeros to fill the last block.
  struct ByTopic : std::vector<Block> {
    using vector::vector;
    float* floats() { return reinterpret_cast<float*>(data()); }
  };
  struct ShortRow {
    WeightRow row;
    float tokens;
  };

  const TopicWeights* model;
  std::size_t blocks;
  ByTopic alpha{blocks};
  ByTopic inverse_mass{blocks};
  ByTopic tokens{blocks};
  ByTopic lean{blocks};
  float smoothing = 0;  ///< beta sum_k lean_k.
  double length = 0;
  double alpha_sum = 0;

  std::vector<WordId> sorted{};
  std::vector<ShortRow> short_rows{};
  ByTopic full_rows{};
  std::vector<float> full_tokens{};
};

}  // namespace lyre
#endif

HWY_BEFORE_NAMESPACE();
namespace lyre::cpu::HWY_NAMESPACE {
namespace {

using State = FoldIn::State;
constexpr std::size_t kColumns = State::kColumns;
constexpr std::size_t kRowsAtOnce = State::kRowsAtOnce;
namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::CappedTag<float, HWY_HAVE_SCALABLE ? 4 : kColumns>;
constexpr std::size_t kLanes = hn::MaxLanes(Floats());

HWY_INLINE auto load(const float* from) { return hn::Load(Floats(), from); }
HWY_INLINE auto all(float value) { return hn::Set(Floats(), value); }
template <typename Vector>
HWY_INLINE void store(Vector vector, float* to) {
  hn::Store(vector, Floats(), to);
}
/// Rounded twice, as it is where there is no fused instruction.
template <typename Vector>
HWY_INLINE Vector add_product(Vector sum, Vector left, Vector right) {
  return hn::Add(sum, hn::Mul(left, right));
}

HWY_INLINE float add_columns(const State::Block& block) {
  const auto& sums = block.values;
  std::array<float, 4> quarter{};
  for (std::size_t at = 0; at < quarter.size(); ++at) {
    quarter[at] = (sums[at] + sums[at + 8]) + (sums[at + 4] + sums[at + 12]);
  }
  return (quarter[0] + quarter[2]) + (quarter[1] + quarter[3]);
}

void update_lean(State& state) {
  const float* const alpha = state.alpha.floats();
  const float* const tokens = state.tokens.floats();
  const float* const inverse_mass = state.inverse_mass.floats();
  float* const lean = state.lean.floats();
  State::Block sums;
  for (std::size_t column = 0; column < kColumns; column += kLanes) {
    auto sum = all(0);
    for (std::size_t at = column, end = state.blocks * kColumns; at < end; at += kColumns) {
      const auto value = hn::Mul(hn::Add(load(alpha + at), load(tokens + at)), load(inverse_mass + at));
      store(value, lean + at);
      sum = hn::Add(sum, value);
    }
    store(sum, &sums.values[column]);
  }
  state.smoothing = static_cast<float>(state.model->priors().beta) * add_columns(sums);
}

/// Adds (c_w / p_w) x_kw to state.tokens for four full rows, and returns the sum of c_w / p_w.
HWY_INLINE float credit_full_rows(State& state, std::size_t first) {
  const std::size_t width = state.blocks * kColumns;
  const float* const rows = state.full_rows.floats() + (first * width);
  const float* const lean = state.lean.floats();
  std::array<State::Block, kRowsAtOnce> sums;
  for (std::size_t column = 0; column < kColumns; column += kLanes) {
    auto sum0 = all(0);
    auto sum1 = sum0;
    auto sum2 = sum0;
    auto sum3 = sum0;
    for (std::size_t at = column; at < width; at += kColumns) {
      const auto leaning = load(lean + at);
      sum0 = add_product(sum0, leaning, load(rows + at));
      sum1 = add_product(sum1, leaning, load(rows + width + at));
      sum2 = add_product(sum2, leaning, load(rows + (2 * width) + at));
      sum3 = add_product(sum3, leaning, load(rows + (3 * width) + at));
    }
    store(sum0, &sums[0].values[column]);
    store(sum1, &sums[1].values[column]);
    store(sum2, &sums[2].values[column]);
    store(sum3, &sums[3].values[column]);
  }
  std::array<float, kRowsAtOnce> credit{};
  for (std::size_t row = 0; row < kRowsAtOnce; ++row) {
    credit[row] = state.full_tokens[first + row] / (add_columns(sums[row]) + state.smoothing);
  }
  float* const tokens = state.tokens.floats();
  for (std::size_t at = 0; at < width; at += kLanes) {
    auto sum = load(tokens + at);
    for (std::size_t row = 0; row < kRowsAtOnce; ++row) {
      sum = add_product(sum, all(credit[row]), load(rows + (row * width) + at));
    }
    store(sum, tokens + at);
  }
  return (credit[0] + credit[1]) + (credit[2] + credit[3]);
}

HWY_INLINE float credit_short_row(State& state, const State::ShortRow& word) {
  const auto [topics, weights] = word.row;
  const float* const lean = state.lean.floats();
  float* const tokens = state.tokens.floats();
  float probability = state.smoothing;
  for (std::size_t at = 0; at < topics.size(); ++at) probability += lean[topics[at]] * weights[at];
  const float credit = word.tokens / probability;
  for (std::size_t at = 0; at < topics.size(); ++at) tokens[topics[at]] += credit * weights[at];
  return credit;
}

}  // namespace

// NOLINTNEXTLINE(misc-use-internal-linkage): Highway's dispatch table needs external linkage
void fold_in_steps(State& state, int steps) {
  float* const tokens = state.tokens.floats();
  const float* const lean = state.lean.floats();
  const std::size_t width = state.blocks * kColumns;
  update_lean(state);
  for (int step = 0; step < steps; ++step) {
    std::fill_n(tokens, width, 0.0F);
    double credit = 0;
    for (std::size_t row = 0; row < state.full_tokens.size(); row += kRowsAtOnce) {
      credit += credit_full_rows(state, row);
    }
    for (const State::ShortRow& word : state.short_rows) credit += credit_short_row(state, word);
    const auto smoothed = all(static_cast<float>(credit * state.model->priors().beta));
    for (std::size_t at = 0; at < width; at += kLanes) {
      store(hn::Mul(load(lean + at), hn::Add(load(tokens + at), smoothed)), tokens + at);
    }
    update_lean(state);
  }
}

}  // namespace lyre::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lyre {
namespace cpu {
namespace {

HWY_EXPORT(fold_in_steps);

/// Calls visit(word, tokens) for each distinct word, by rising id.
template <typename Visit>
void for_each_distinct(NarrowSpan tokens, std::vector<WordId>& sorted, Visit visit) {
  sorted.assign(tokens.begin(), tokens.end());
  std::ranges::sort(sorted);
  for (std::size_t first = 0, end = 0; first < sorted.size(); first = end) {
    while (end < sorted.size() && sorted[end] == sorted[first]) ++end;
    visit(sorted[first], end - first);
  }
}

void add_full_row(FoldIn::State& state, const WeightRow& row, float tokens) {
  const std::size_t first = state.full_rows.size();
  state.full_rows.resize(first + state.blocks);
  float* const full = state.full_rows.floats() + (first * FoldIn::State::kColumns);
  for (std::size_t at = 0; at < row.topics.size(); ++at) full[row.topics[at]] = row.weights[at];
  state.full_tokens.push_back(tokens);
}

void fit_tokens(FoldIn::State& state, NarrowSpan tokens) {
  state.length = static_cast<double>(tokens.size());
  state.short_rows.clear();
  state.full_rows.clear();
  state.full_tokens.clear();
  for_each_distinct(tokens, state.sorted, [&](WordId word, std::size_t count) {
    const WeightRow row = state.model->row(word);
    if (!fold_in::is_full_row(row.topics.size(), state.model->topics())) {
      state.short_rows.push_back({.row = row, .tokens = static_cast<float>(count)});
    } else {
      add_full_row(state, row, static_cast<float>(count));
    }
  });
  while (state.full_tokens.size() % FoldIn::State::kRowsAtOnce != 0) add_full_row(state, {}, 0);
  std::ranges::fill(state.tokens, FoldIn::State::Block());
  HWY_DYNAMIC_DISPATCH(fold_in_steps)(state, tokens.empty() ? 0 : fold_in::kSteps);
}

void take_no_steps(FoldIn::State& state) { HWY_DYNAMIC_DISPATCH(fold_in_steps)(state, 0); }

/// Four sums side by side, so that no addition waits for the last.
float weighted_sum(const WeightRow& row, const float* by_topic) {
  std::array<float, 4> sums{};
  std::size_t at = 0;
  for (; at + sums.size() <= row.topics.size(); at += sums.size()) {
    for (std::size_t lane = 0; lane < sums.size(); ++lane) {
      sums[lane] += by_topic[row.topics[at + lane]] * row.weights[at + lane];
    }
  }
  for (; at < row.topics.size(); ++at) sums[0] += by_topic[row.topics[at]] * row.weights[at];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

}  // namespace
}  // namespace cpu

FoldIn::FoldIn(const TopicWeights& model)
    : state_(std::make_unique<State>(
          State{.model = &model, .blocks = (model.topics() + State::kColumns - 1) / State::kColumns})) {
  static_cast<void>(instruction_set());  // Applies LYRE_INSTRUCTION_SET.
  for (std::size_t topic = 0; topic < model.topics(); ++topic) {
    state_->inverse_mass.floats()[topic] = static_cast<float>(1 / model.mass(topic));
  }
  use_features({});
}

void FoldIn::use_features(std::span<const Feature> features) {
  const Priors& priors = state_->model->priors();
  state_->alpha_sum = 0;
  for (std::size_t topic = 0; topic < priors.topics(); ++topic) {
    const double alpha = priors.alpha_of(features, topic);
    state_->alpha.floats()[topic] = static_cast<float>(alpha);
    state_->alpha_sum += alpha;
  }
}

FoldIn::~FoldIn() = default;

std::span<const float> FoldIn::fit(NarrowSpan tokens) {
  cpu::fit_tokens(*state_, tokens);
  return {state_->tokens.floats(), state_->model->topics()};
}

void FoldIn::adopt(std::span<const float> fitted, std::size_t length) {
  state_->length = static_cast<double>(length);
  std::ranges::copy(fitted, state_->tokens.floats());
  cpu::take_no_steps(*state_);
}

double FoldIn::log_probability(NarrowSpan tokens) {
  State& state = *state_;
  const double total = state.length + state.alpha_sum;
  double sum = 0;
  cpu::for_each_distinct(tokens, state.sorted, [&](WordId word, std::size_t count) {
    const float mass = cpu::weighted_sum(state.model->row(word), state.lean.floats()) + state.smoothing;
    sum += static_cast<double>(count) * std::log(mass / total);
  });
  return sum;
}

}  // namespace lyre
#endif
