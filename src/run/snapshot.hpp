#pragma once

#include "train/sample_sum.hpp"
#include "train/trainer.hpp"

namespace lyre {

/// One rank's part of what a trainer has reached, for a checkpoint. It does not need the trainer again.
struct Snapshot {
  /// Collective.
  explicit Snapshot(Trainer& trainer) {
    if (trainer.type().checkpoints_table) add_sample(table, trainer);
    state = trainer.state();
  }

  ChainState state;
  OwnedTable table;
};

}  // namespace lyre
