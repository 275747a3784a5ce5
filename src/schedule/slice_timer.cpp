#include "schedule/slice_timer.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <vector>

namespace lyre {

void SliceTimer::visit(std::size_t batch, const Sample& sample) {
  if (batch == 0) {
    seconds_used_ = 0;
    tokens_ = tokens_due_ = 0;
  }
  tokens_due_ += batch_tokens_[batch];
  const double share_due =
      static_cast<double>(tokens_due_) / std::max(static_cast<double>(plan_->work.shard->tokens()), 1.0);
  // Batches differ in cost by more than their tokens say, and an even rank must not be cut short for that.
  const double leeway = 0.5 / static_cast<double>(plan_->work.batches.size());
  const double tuned =
      seconds_for_sweep_ == 0 ? HUGE_VAL : (seconds_for_sweep_ * (share_due + leeway)) - seconds_used_;
  const double allowed = plan_->timer->seconds.value_or(tuned);

  const auto start = std::chrono::steady_clock::now();
  const auto elapsed = [&] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  tokens_ += sample([&] { return elapsed() >= allowed; }).value_or(batch_tokens_[batch]);
  seconds_used_ += elapsed();
  if (seconds_for_sweep_ == 0) tune();
}

void SliceTimer::tune() {
  if (plan_->timer->seconds) return;
  std::vector<double> whole_shard(world_->size());
  if (tokens_ > 0) {
    whole_shard[world_->rank()] =
        seconds_used_ * static_cast<double>(plan_->work.shard->tokens()) / static_cast<double>(tokens_);
  }
  world_->allreduce(whole_shard);
  std::erase(whole_shard, 0.0);
  if (whole_shard.empty()) return;
  std::ranges::sort(whole_shard);
  // However slow a rank is, its documents must be fitted too.
  constexpr double kLeastShareSampled = 0.125;
  seconds_for_sweep_ =
      std::max(whole_shard[(whole_shard.size() - 1) / 2], kLeastShareSampled * whole_shard.back());
}

}  // namespace lyre
