#pragma once

#include <span>

#include "comm/distributed_table.hpp"
#include "schedule/schedule.hpp"

namespace lyre {

/// Counts the word-topic table from every rank's assignments. The slices go once round the ring and each rank
/// adds its tokens, so that no rank holds much more than its own part. Collective.
DistributedTable<CountRows> count_table(const ScheduleContext& context, std::span<const Topic> assignments);

/// The topic totals as one rank sees them: exact at the last exchange, plus its own moves since.
class SharedTotals {
 public:
  /// From this rank's assignments. Collective.
  SharedTotals(const ScheduleContext& context, std::span<const Topic> assignments);

  TopicTotals& local() { return local_; }
  [[nodiscard]] const TopicTotals& exact() const { return exact_; }
  /// Collective.
  void exchange();

 private:
  Communicator* world_;
  TopicTotals exact_;
  TopicTotals local_;
};

}  // namespace lyre
