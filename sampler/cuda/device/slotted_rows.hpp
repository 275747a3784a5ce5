#pragma once

#include <cstdint>
#include <vector>

#include "core/count_rows.hpp"
#include "cuda/device/launch.hpp"
#include "gpu/device/staged_copier.hpp"

namespace lyre::gpu {

/// Rows that stay on the card, each in a slot with room to grow.
struct SlottedRows {
  RowsView view{};
  std::vector<std::uint64_t> starts{0};  ///< The host's copy.

  [[nodiscard]] CountRows download(StagedCopier& copier, std::uint32_t topics) const;
  /// Throws an Error if a row has outgrown its slot.
  void upload(StagedCopier& copier, const CountRows& rows) const;
};

}  // namespace lyre::gpu
