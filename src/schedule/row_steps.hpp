#pragma once

#include <span>
#include <vector>

#include "comm/distributed_table.hpp"
#include "comm/expected_row_format.hpp"
#include "schedule/schedule.hpp"
#include "schedule/shared_counts.hpp"

// All that the schedules know of a kernel: where its rows come from, and what a batch does to them. Each
// schedule is one template over these two classes. They are made from a context and a start, collectively.

namespace lyre {

using WordLists = std::span<const std::span<const WordId>>;

/// A sampler changes counts where they lie.
class GibbsSteps {
 public:
  using Rows = CountRows;
  using Totals = TopicTotals;
  using Interface = Schedule;
  using Context = ScheduleContext;
  using Start = std::span<const Topic>;
  static constexpr bool kRebuildsRows = false;

  GibbsSteps(const Context& context, Start start) : context_(context), totals_(context, start) {}

  /// This rank's part of the table. Collective.
  [[nodiscard]] DistributedTable<Rows> owned_table(Start start) const { return count_table(context_, start); }
  /// For each list of words, rows whose sum over the ranks is the table's.
  [[nodiscard]] std::vector<Rows> shares(Start start, WordLists word_lists) const;

  /// Whether the sweep under way leaves every row as it is.
  [[nodiscard]] static bool only_reads() { return false; }
  /// Works on rows that are visiting on their way round the ring.
  void visit(std::size_t batch, Rows& rows) { context_.kernel->sample(batch, rows, totals_.local()); }
  /// The same for as long as time allows: see Kernel::sample_part.
  std::optional<std::uint64_t> visit_part(std::size_t batch, Rows& rows,
                                          const std::function<bool()>& time_is_up) {
    return context_.kernel->sample_part(batch, rows, totals_.local(), time_is_up);
  }
  /// Works on copies, and returns what their owners are to add.
  [[nodiscard]] Rows changes(std::size_t batch, Rows copies);
  /// Works on copies, and brings this rank's share of them up to date.
  void renew_share(std::size_t batch, Rows copies, Rows& share);
  /// Collective.
  void end_round() { totals_.exchange(); }

  /// See Kernel::start.
  [[nodiscard]] bool runs_ahead() const { return context_.kernel->runs_ahead(); }
  void start(std::size_t batch, const Rows& rows) { context_.kernel->start(batch, rows, totals_.local()); }

  [[nodiscard]] const TopicTotals& totals() const { return totals_.exact(); }

 private:
  Context context_;
  SharedTotals totals_;
};

/// Under EM every rank reads the last iteration's rows, and the next are the sum of what the ranks make of
/// them. So all schedules compute the same thing, but for the order of that sum.
class EmSteps {
 public:
  using Rows = ExpectedRows;
  using Totals = ExpectedTotals;
  using Interface = EmSchedule;
  using Context = EmContext;
  using Start = const EmTable&;
  static constexpr bool kRebuildsRows = true;

  EmSteps(const Context& context, Start start)
      : context_(context), totals_(start.totals), next_totals_(totals_.size()) {}

  [[nodiscard]] DistributedTable<Rows> owned_table(Start start) const;
  [[nodiscard]] std::vector<Rows> shares(Start start, WordLists word_lists) const;

  [[nodiscard]] bool only_reads() const { return context_.kernel->measures(); }
  /// Between its owner and the last rank, a slice carries the new rows so far behind the old ones.
  void visit(std::size_t batch, Rows& rows);
  /// The owners add them to zeros.
  [[nodiscard]] Rows changes(std::size_t batch, Rows copies);
  void renew_share(std::size_t batch, Rows copies, Rows& share) { share = changes(batch, std::move(copies)); }
  void end_round();

  [[nodiscard]] static bool runs_ahead() { return false; }
  static void start(std::size_t /*batch*/, const Rows& /*rows*/) {}

  [[nodiscard]] const ExpectedTotals& totals() const { return totals_; }

 private:
  Context context_;
  ExpectedTotals totals_;
  ExpectedTotals next_totals_;  ///< This rank's part.
  Rows own_{context_.plan->work.topics};
};

}  // namespace lyre
