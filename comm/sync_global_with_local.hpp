#pragma once

#include <utility>

#include "comm/pending_rows.hpp"
#include "comm/routing.hpp"

namespace lyre {

/// Every rank's changes to this rank's rows, on their way here.
template <typename Rows>
class PendingChanges {
 public:
  PendingChanges(PendingRows<Rows> changes, const Routing& routing)
      : changes_(std::move(changes)), routing_(&routing) {}

  /// Adds them in the order of the ranks, whichever came first.
  void add_to(Rows& owned) && {
    owned = RowFormat<Rows>::add(std::move(owned), std::move(changes_).take_parts(), routing_->served);
  }

 private:
  PendingRows<Rows> changes_;
  const Routing* routing_;
};

/// Carries each rank's changes to the owners of their rows. `changes` has a row for each of the routing's
/// local words. The routing outlives the result.
///
/// Steps: one, from each rank to the owners of its rows.
/// Bytes sent by a rank: its changes to rows that it does not own, and a length for each row.
template <typename Rows>
[[nodiscard]] PendingChanges<Rows> sync_global_with_local(Communicator& world, const Routing& routing,
                                                          Rows changes) {
  const auto has_copies = [&](int rank) { return !routing.served[rank].empty(); };
  return {send_ranges(world, std::move(changes), routing.local_ranges, has_copies), routing};
}

}  // namespace lyre
