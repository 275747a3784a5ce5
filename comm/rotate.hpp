#pragma once

#include <utility>

#include "comm/pending_rows.hpp"

namespace lyre {

/// Passes rows one place round the ring of ranks. The result is the rows of the rank before this one, so as
/// many rotations as there are ranks bring each slice past every rank and home again.
///
/// Steps: one, to rank + 1 and from rank - 1.
/// Bytes sent by a rank: its rows as they lie in memory, and a length for each. Lyre copies none of them.
template <typename Rows>
[[nodiscard]] PendingRows<Rows> rotate(Communicator& world, Rows rows) {
  PendingRows<Rows> pending(world);
  if (world.size() == 1) {
    pending.keep(std::move(rows));
  } else {
    pending.receive((world.rank() + world.size() - 1) % world.size());
    pending.send(std::move(rows), (world.rank() + 1) % world.size());
  }
  return pending;
}

}  // namespace lyre
