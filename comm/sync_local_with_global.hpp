#pragma once

#include "comm/pending_rows.hpp"
#include "comm/routing.hpp"

namespace lyre {

/// Gives each rank fresh copies of the rows that it uses. `owned` is this rank's part of the slice, and is
/// free to change once this returns. The result has a row for each of the routing's local words.
///
/// Steps: one, from each owner to each rank that uses any of its rows.
/// Bytes received by a rank: the rows that it uses and does not own, and a length for each.
template <typename Rows>
[[nodiscard]] PendingRows<Rows> sync_local_with_global(Communicator& world, const Routing& routing,
                                                       const Rows& owned) {
  PendingRows<Rows> pending(world);
  for (int step = 1; step < world.size(); ++step) {
    const int to = (world.rank() + step) % world.size();
    if (!routing.served[to].empty()) pending.send(RowFormat<Rows>::select(owned, routing.served[to]), to);
  }
  for (int owner = 0; owner < world.size(); ++owner) {
    if (owner == world.rank()) {
      pending.keep(RowFormat<Rows>::select(owned, routing.served[owner]));
    } else if (!routing.local_ranges[owner].empty()) {
      pending.receive(owner);
    }
  }
  return pending;
}

}  // namespace lyre
