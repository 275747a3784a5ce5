#pragma once

#include <filesystem>
#include <vector>

#include "core/owned_rows.hpp"
#include "corpus/corpus.hpp"
#include "store/checkpoint_records.hpp"
#include "train/trainer.hpp"

namespace lyre {

/// One rank's part of what a trainer has reached, for a checkpoint. It does not need the trainer again.
struct Snapshot {
  /// Collective.
  explicit Snapshot(Trainer& trainer);

  [[nodiscard]] PartRecord write_part(const std::filesystem::path& path, const Shard& shard) const;

  ChainState state;
  /// PLSI's table. LDA's follows from its assignments.
  std::vector<OwnedRows<ExpectedRows>> expected;
};

}  // namespace lyre
