#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/deal.hpp"
#include "core/types.hpp"

namespace lyre {

/// Which rank owns each word's row, and in which of its slices.
///
/// Words are dealt out by frequency rank, each to the part with the fewest tokens so far. Among words of
/// like frequency that is dealing modulo the ranks, and it also evens out the steep head of Zipf's law.
/// Words that never occur have no row. Every rank computes the same partition from the same frequencies.
class WordPartition {
 public:
  WordPartition(std::span<const std::uint64_t> frequencies, int ranks, int slices)
      : ranks_(ranks), slices_(slices), parts_(deal(frequencies, static_cast<std::size_t>(ranks) * slices)) {}

  [[nodiscard]] int ranks() const { return ranks_; }
  [[nodiscard]] int slices() const { return slices_; }

  /// The words of one rank's slice in the order of their rows, most frequent first. It may be empty.
  [[nodiscard]] const std::vector<WordId>& words(int rank, int slice) const {
    return parts_[(static_cast<std::size_t>(slice) * ranks_) + rank];
  }

 private:
  int ranks_;
  int slices_;
  std::vector<std::vector<WordId>> parts_;
};

}  // namespace lyre
