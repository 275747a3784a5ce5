#pragma once

#include <vector>

#include "core/word_partition.hpp"

namespace lyre {

/// One rank's part of a table that has a row for each word: the slices that the partition deals to it.
/// The collectives move a slice at a time, so that one can travel while another is in use.
template <typename Rows>
struct DistributedTable {
  const WordPartition* partition = nullptr;  ///< Outlives the table.
  int rank = 0;
  std::vector<Rows> slices;

  /// Calls visit(words, rows) for each slice. None may be away.
  template <typename Visit>
  void for_each_slice(const Visit& visit) const {
    for (int slice = 0; slice < partition->slices(); ++slice) {
      visit(partition->words(rank, slice), slices[slice]);
    }
  }
};

}  // namespace lyre
