#include "schedule/slice_timer.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <vector>

namespace lyre {

namespace {

double seconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

void SliceTimer::visit(std::size_t batch, const Sample& sample) {
  const auto start = std::chrono::steady_clock::now();
  if (batch == 0) {
    sweep_started_ = start;
    seconds_used_ = 0;
    tokens_ = tokens_due_ = 0;
  }
  tokens_due_ += batch_tokens_[batch];
  const double allowed = plan_->timer->seconds.value_or(tuned_seconds(batch));
  tokens_ += sample([&] { return seconds_since(start) >= allowed; }).value_or(batch_tokens_[batch]);
  seconds_used_ += seconds_since(start);
  if (seconds_for_sweep_ == 0) tune();
}

double SliceTimer::tuned_seconds(std::size_t batch) const {
  if (seconds_for_sweep_ == 0) return HUGE_VAL;
  const double for_token =
      seconds_for_sweep_ / std::max(static_cast<double>(plan_->work.shard->tokens()), 1.0);
  const double due = for_token * static_cast<double>(tokens_due_);
  // What slows a rank's sampling slows its sending too. It keeps half its time, in case the link is the
  // cause.
  if (is_slow_)
    return std::max(due - seconds_since(sweep_started_),
                    for_token * static_cast<double>(batch_tokens_[batch]) / 2);
  // Batches differ in cost by more than their tokens say, and an even rank must not be cut short for that.
  const double leeway = seconds_for_sweep_ / 2 / static_cast<double>(batch_tokens_.size());
  return due + leeway - seconds_used_;
}

void SliceTimer::tune() {
  if (plan_->timer->seconds) return;
  std::vector<double> whole_shard(world_->size());
  if (tokens_ > 0) {
    whole_shard[world_->rank()] =
        seconds_used_ * static_cast<double>(plan_->work.shard->tokens()) / static_cast<double>(tokens_);
  }
  const double own = whole_shard[world_->rank()];
  world_->allreduce(whole_shard);
  std::erase(whole_shard, 0.0);
  if (whole_shard.empty()) return;
  std::ranges::sort(whole_shard);
  // However slow a rank is, its documents must be fitted too.
  constexpr double kLeastShareSampled = 0.125;
  seconds_for_sweep_ =
      std::max(whole_shard[(whole_shard.size() - 1) / 2], kLeastShareSampled * whole_shard.back());
  constexpr double kSlowBeyond = 1.25;
  is_slow_ = own > kSlowBeyond * seconds_for_sweep_;
}

}  // namespace lyre
