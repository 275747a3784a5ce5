#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "schedule/schedule.hpp"

namespace lyre {

/// Limits how long a rank samples each visiting slice, after HarpLDA+, so that a slow rank holds up no other.
/// Its kernel goes on next time from where it stopped.
///
/// Under `auto` a sweep may compute for as long as the median rank would need for its whole shard, as
/// measured in the sweep before. That time is handed out batch by batch, and what one leaves or overruns goes
/// to the next. Only a slow rank's waiting counts, so a slow link costs the others no draws.
class SliceTimer {
 public:
  /// sample(time_is_up) is Kernel::sample_part.
  using Sample = std::function<std::optional<std::uint64_t>(const std::function<bool()>&)>;

  /// The plan has a timer, and outlives this.
  SliceTimer(Communicator& world, const SchedulePlan& plan)
      : world_(&world), plan_(&plan), batch_tokens_(tokens_in_batches(plan.work)) {}

  /// For each batch of a sweep, in order. Collective.
  void visit(std::size_t batch, const Sample& sample);
  /// In this sweep so far.
  [[nodiscard]] std::uint64_t tokens() const { return tokens_; }
  /// After a sweep. Collective.
  void tune();

 private:
  [[nodiscard]] double tuned_seconds(std::size_t batch) const;

  Communicator* world_;
  const SchedulePlan* plan_;
  std::vector<std::uint64_t> batch_tokens_;
  double seconds_for_sweep_ = 0;  ///< Until it has been measured.
  bool is_slow_ = false;
  std::chrono::steady_clock::time_point sweep_started_;
  double seconds_used_ = 0;
  std::uint64_t tokens_due_ = 0;
  std::uint64_t tokens_ = 0;
};

}  // namespace lyre
