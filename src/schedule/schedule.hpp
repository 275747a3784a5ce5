#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "comm/communicator.hpp"
#include "core/options.hpp"
#include "core/row_source.hpp"
#include "core/word_partition.hpp"
#include "sampler/em_kernel.hpp"
#include "sampler/kernel.hpp"
#include "schedule/table.hpp"

namespace lyre {

/// What one rank can say of its last sweep.
struct SweepReport {
  std::optional<std::uint64_t> tokens{};  ///< That it sampled, unless that was each of its own once.
  /// Other ranks' draws that reached a row between this rank's reading it and its own changes arriving, as a
  /// share of the row's tokens.
  double staleness = 0;
  std::optional<std::uint64_t> nonzeros{};  ///< As they are now, if changes still arrive after a sweep.
  double seconds_waited = 0;                ///< Besides those that the communicator counts.
  std::uint64_t bytes_between_cards = 0;    ///< Likewise.
};

/// Decides which rows a rank holds and when they move, and has a kernel work on them. No result depends on
/// when a message arrives, unless timing_steers(). Every call is collective unless it is const.
template <typename Rows, typename Totals>
class ScheduleOf {
 public:
  ScheduleOf() = default;
  ScheduleOf(const ScheduleOf&) = delete;
  ScheduleOf& operator=(const ScheduleOf&) = delete;
  ScheduleOf(ScheduleOf&&) = delete;
  ScheduleOf& operator=(ScheduleOf&&) = delete;
  virtual ~ScheduleOf() = default;

  /// Works on each batch once, or as time allows, after the kernel's begin_sweep. Rows may still be away when
  /// it returns.
  virtual void sweep() = 0;
  /// Finishes all transfers, so that each row is with its owner.
  virtual void settle() {}

  /// Exact, and the same on every rank.
  [[nodiscard]] virtual Totals totals() const = 0;
  /// After a sweep of a sampler, the ranks' values add up to the table's.
  [[nodiscard]] virtual std::uint64_t nonzeros() const {
    std::uint64_t nonzeros = 0;
    visit_owned_rows(
        [&](std::span<const WordId> /*words*/, const Rows& rows) { nonzeros += rows.nonzeros(); });
    return nonzeros;
  }
  [[nodiscard]] virtual SweepReport last_sweep() const { return {}; }
  /// What the last sweep left for the next one, or for settle(), to send.
  [[nodiscard]] virtual std::uint64_t bytes_held_back() const { return 0; }

  /// Needs a settled table.
  virtual void visit_owned_rows(const SliceVisitor<Rows>& visit) const = 0;
};

/// For a sampler. Between sweeps all counts follow from the assignments.
class Schedule : public ScheduleOf<CountRows, TopicTotals> {
 public:
  /// Needs a settled table.
  [[nodiscard]] virtual CountHistogram owned_histogram(int threads) const;
  /// A line for the log, if there is anything to say.
  [[nodiscard]] virtual std::string description() const { return {}; }
};

using EmSchedule = ScheduleOf<ExpectedRows, ExpectedTotals>;

/// When a kernel's changes to the table take effect.
enum class Updates : std::uint8_t {
  kInPlace,       ///< At once, as a sampler's do. Then it matters how fresh other ranks' rows are.
  kNextIteration  ///< As EM's do. Rounds and phases would change nothing, so there is one of each.
};

struct ScheduleType;

/// Whether rows that all the pulling ranks need go down a chain. The draws are the same.
enum class Broadcast : std::uint8_t { kNever, kIfQuicker, kAlways };

/// How one rank's work is cut up, which a kernel must know before a schedule can drive it.
struct SchedulePlan {
  const ScheduleType* type;
  WordPartition partition;
  Work work;
  int phases = 1;  ///< See stagger.hpp.
  int phase = 0;   ///< This rank's.
  /// Without it each transfer is awaited as soon as it starts. The chain is the same.
  bool overlap = true;
  Broadcast broadcast = Broadcast::kNever;
  double staleness = 0;  ///< See SweepReport; for schedules that fix it in advance.
  std::optional<Timer> timer{};
  std::optional<double> timeout{};
};

SchedulePlan plan_schedule(const Communicator& world, const Shard& shard,
                           std::span<const std::uint64_t> frequencies, std::uint32_t topics,
                           const TrainOptions& options, Updates updates = Updates::kInPlace);

/// How many of the shard's tokens each batch has.
std::vector<std::uint64_t> tokens_in_batches(const Work& work);

/// Counts that are in the table and in no document.
struct FixedRows {
  RowSource source;
  TopicTotals totals;
};

/// What a schedule works with. All of it outlives the schedule.
struct ScheduleContext {
  Communicator* world;
  const SchedulePlan* plan;
  Kernel* kernel;  ///< Made from the plan's work.
  const FixedRows* fixed = nullptr;
  int threads = 1;  ///< For passes over rows.
  /// Begins the kernel's sweep again with other random numbers, so that a batch can be sampled once more.
  std::function<void(std::uint64_t lap)> begin_lap{};
};

struct EmContext {
  Communicator* world;
  const SchedulePlan* plan;
  EmKernel* kernel;
};

/// A kernel counts the table that it keeps from its own shard, so that must hold every count.
inline bool kernel_may_keep_table(const Communicator& world, bool has_fixed_counts) {
  return world.size() == 1 && !has_fixed_counts;
}

/// Counts the table from `start`, the assignments that the kernel was given. Collective.
std::unique_ptr<Schedule> make_schedule(const ScheduleContext& context, std::span<const Topic> start);
/// Collective.
std::unique_ptr<EmSchedule> make_schedule(const EmContext& context, const EmTable& start);

}  // namespace lyre
