#include "cpu/batch_sampler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace lyre::cpu {
namespace {

std::uint64_t tokens_in(const LaneRanges& ranges) {
  std::uint64_t tokens = 0;
  for (const TokenRange& range : ranges) tokens += range.size();
  return tokens;
}

void round_inner_priors(RowPriors& priors, std::uint32_t topics) {
  constexpr std::uint32_t kMostTopics = 4096;  // Rounding then fails one proposal in eight.
  constexpr double kMostLevel = (1U << RowPriors::kLevelBits) - 1;
  const double sum = std::ceil(std::reduce(priors.inner.begin(), priors.inner.end(), 0.0));
  if (topics < RowPriors::kFewestRounded || topics > kMostTopics || sum > kMostLevel) return;
  priors.inner_sum = static_cast<std::uint32_t>(sum);
  for (int shift = 0; shift < RowPriors::kLevelBits; ++shift) {
    for (const double prior : std::span(priors.inner).first(DenseRows::stride_for(topics)))
      priors.rounded.push_back(
          static_cast<std::int16_t>(std::min(std::ceil(prior * (1 << shift)), kMostLevel)));
  }
}

template <typename Field>
void weigh_if_new(SparseRows<Field>* rows, const TopicTotals& totals, int threads, RowPriors& priors) {
  if (rows == nullptr || (rows->weighed() && !priors.mass_weights.empty())) return;
  std::vector<double> weights(totals.size());
  for (std::size_t topic = 0; topic < totals.size(); ++topic)
    weights[topic] = priors.outer[topic] / (static_cast<double>(totals[topic]) + priors.beta_sum);
  const double largest = std::ranges::max(weights);
  priors.mass_weights.clear();
  for (const double weight : weights)
    priors.mass_weights.push_back(
        static_cast<std::uint8_t>(std::ceil(weight / largest * SparseRows<Field>::kMostWeight)));
  rows->weigh(priors.mass_weights, threads);
}

}  // namespace

BatchSampler::BatchSampler(const Work& work, CpuOptions options)
    : shard_(work.shard),
      topics_(work.topics),
      vocabulary_size_(work.vocabulary_size),
      options_(options),
      batches_(work.batches.size()),
      threaded_(options.threads > 1 ? std::make_unique<ThreadedSampler>(options.threads, work.topics)
                                    : nullptr),
      workspace_(options.threads > 1 ? nullptr : std::make_unique<Workspace>()) {
  instruction_set();  // Settles the choice before threads ask for it.
}

std::string BatchSampler::description() const {
  return fmt::format("CPU, {}, {} thread{}, by {}", instruction_set(), options_.threads,
                     options_.threads == 1 ? "" : "s", options_.order == Order::kWord ? "word" : "document");
}

void BatchSampler::plan(std::size_t batch, Runs runs, std::size_t steps) {
  if (threaded_) batches_[batch].steps = plan_steps(runs, steps, options_.threads, topics_);
  batches_[batch].runs = std::move(runs);
}

void BatchSampler::begin_sweep(const Sweep& sweep) {
  sweep_ = sweep;
  HugeVector<float> alpha(sweep.priors.alpha.begin(), sweep.priors.alpha.end());
  HugeVector<float> beta(alpha.size(), static_cast<float>(sweep.priors.beta));
  alpha.resize(alpha.size() + kPadding);
  beta.resize(alpha.size());
  const bool by_word = options_.order == Order::kWord;
  priors_ = {.inner = by_word ? alpha : beta,
             .outer = by_word ? beta : alpha,
             .beta_sum = sweep.priors.beta * static_cast<double>(vocabulary_size_)};
  if (sweep.alphas == nullptr || sweep.alphas->rows.empty()) {
    round_inner_priors(priors_, topics_);
    return;
  }
  const std::size_t rows = sweep.alphas->rows.size() / topics_;
  priors_.own_rows = sweep.alphas->row_of.data();
  priors_.own_stride = DenseRows::stride_for(topics_);
  priors_.own.resize(rows * priors_.own_stride);
  for (std::size_t row = 0; row < rows; ++row)
    std::copy_n(&sweep.alphas->rows[row * topics_], topics_, &priors_.own[row * priors_.own_stride]);
}

std::uint64_t BatchSampler::sample(std::size_t batch, InnerRows& inner, CountRows& outer, TopicTotals& totals,
                                   const std::function<bool()>* time_is_up) {
  Plan& plan = batches_[batch];
  if (plan.runs.tokens() == 0) return 0;
  if (time_is_up == nullptr) {
    plan.next_chunk = 0;
    plan.unreached.reset();
  }
  weigh_if_new(std::get_if<SparseRows<std::uint16_t>>(&inner), totals, options_.threads, priors_);
  weigh_if_new(std::get_if<SparseRows<std::uint32_t>>(&inner), totals, options_.threads, priors_);
  const BatchVisit visit{.runs = plan.runs,
                         .tokens = tokens,
                         .inner = inner,
                         .outer = outer,
                         .totals = totals,
                         .priors = priors_,
                         .random = batch_random(sweep_, *shard_, batch),
                         .time_is_up = time_is_up};
  return threaded_ ? threaded_->sample(visit, plan.steps, plan.next_chunk)
                   : sample_alone(visit, plan.unreached);
}

std::uint64_t BatchSampler::sample_alone(const BatchVisit& visit, std::optional<LaneRanges>& unreached) {
  const LaneRanges whole =
      split_among_lanes({.first = visit.runs.offsets.front(), .last = visit.runs.offsets.back()},
                        [](std::uint64_t /*token*/) { return false; });
  LaneRanges rest = unreached.value_or(whole);
  LaneRanges before = whole;
  for (std::size_t lane = 0; lane < kLanes; ++lane) before[lane].last = rest[lane].first;

  TopicScales& scales = workspace_->scales;
  scales.reset(priors_, visit.totals);
  std::uint64_t sampled = sample_ranges(visit, visit.random, rest);
  if (tokens_in(rest) == 0 && tokens_in(before) > 0 && !(*visit.time_is_up)()) {
    sampled += sample_ranges(visit, visit.random.keyed(1), before);
    for (std::size_t lane = 0; lane < kLanes; ++lane) rest[lane].first = before[lane].first;
  }
  unreached = tokens_in(rest) > 0 ? std::optional(rest) : std::nullopt;
  for (std::uint32_t topic = 0; topic < topics_; ++topic)
    visit.totals[topic] = scales.total(static_cast<Topic>(topic));
  return sampled;
}

std::uint64_t BatchSampler::sample_ranges(const BatchVisit& visit, Random random, LaneRanges& ranges) {
  rewriter_.begin(visit.outer, visit.runs.rows);
  Pass pass{.tokens = tokens,
            .inner = visit.inner,
            .outer = {.runs = &visit.runs,
                      .last_run = static_cast<std::uint32_t>(visit.runs.size()),
                      .rewriter = &rewriter_},
            .ranges = ranges,
            .random = random,
            .exact = options_.whole_corpus || visit.runs.tokens() < kFewestToShareRows,
            .time_is_up = visit.time_is_up};
  sample_pass(pass, *workspace_);
  rewriter_.finish();
  const std::uint64_t sampled = tokens_in(ranges) - tokens_in(pass.ranges);
  ranges = pass.ranges;
  return sampled;
}

}  // namespace lyre::cpu
