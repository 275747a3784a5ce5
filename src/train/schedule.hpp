#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "comm/communicator.hpp"
#include "core/word_partition.hpp"
#include "sampler/kernel.hpp"
#include "train/fixed_counts.hpp"
#include "train/options.hpp"

namespace lyre {

using RowVisitor = std::function<void(std::span<const WordId>, const CountRows&)>;

/// Decides which rows a rank holds and when they move, and has a kernel sample them. What is drawn never
/// depends on when a message arrives, and between sweeps all counts follow from the assignments.
/// Every call is collective unless it is const.
class Schedule {
 public:
  Schedule() = default;
  Schedule(const Schedule&) = delete;
  Schedule& operator=(const Schedule&) = delete;
  Schedule(Schedule&&) = delete;
  Schedule& operator=(Schedule&&) = delete;
  virtual ~Schedule() = default;

  /// Samples each batch once, after Kernel::begin_sweep. Rows may still be away when it returns.
  virtual void sweep() = 0;
  /// Finishes all transfers, so that each row is with its owner.
  virtual void settle() {}

  /// Exact, and the same on every rank.
  [[nodiscard]] virtual TopicTotals totals() const = 0;
  /// After a sweep, the ranks' values add up to the table's.
  [[nodiscard]] virtual std::uint64_t nonzeros() const;
  /// What the last sweep left for the next one, or for settle(), to send.
  [[nodiscard]] virtual std::uint64_t bytes_held_back() const { return 0; }

  /// These two need a settled table.
  virtual void visit_owned_rows(const RowVisitor& visit) const = 0;
  [[nodiscard]] virtual CountHistogram owned_histogram() const;
};

/// How one rank's work is cut up, which a kernel must know before a schedule can drive it.
struct SchedulePlan {
  ScheduleKind kind;
  WordPartition partition;
  Work work;
  /// Without it each transfer is awaited as soon as it starts. The chain is the same.
  bool overlap = true;
};

SchedulePlan plan_schedule(const Communicator& world, const Shard& shard,
                           std::span<const std::uint64_t> frequencies, std::uint32_t topics,
                           const TrainOptions& options);

/// What a schedule works with. All of it outlives the schedule.
struct ScheduleContext {
  Communicator* world;
  const SchedulePlan* plan;
  Kernel* kernel;  ///< Made from the plan's work.
  const FixedCounts* fixed = nullptr;
};

/// A kernel counts the table that it keeps from its own shard, so that must hold every count.
inline bool kernel_may_keep_table(const Communicator& world, bool has_fixed_counts) {
  return world.size() == 1 && !has_fixed_counts;
}

/// Counts the table from `start`, the assignments that the kernel was given. Collective.
std::unique_ptr<Schedule> make_schedule(const ScheduleContext& context, std::span<const Topic> start);

}  // namespace lyre
