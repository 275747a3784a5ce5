#pragma once

#include <span>
#include <vector>

#include "comm/communicator.hpp"
#include "comm/row_format.hpp"
#include "core/word_partition.hpp"

namespace lyre {

/// Which rows of one slice each rank keeps local copies of. It is worked out once, so that rows then travel
/// without their ids.
struct Routing {
  /// For each owner, where its rows lie among this rank's local rows.
  std::vector<RowRange> local_ranges;
  /// For each rank, which of this rank's own rows it has copies of.
  std::vector<RowIndices> served;
};

/// A slice's words on all ranks: those of rank 0, then those of rank 1, and so on.
std::vector<WordId> slice_words(const WordPartition& partition, int slice);

/// `local_words` is any part of slice_words(), in that order. Collective.
Routing make_routing(Communicator& world, const WordPartition& partition, int slice,
                     std::span<const WordId> local_words);

}  // namespace lyre
