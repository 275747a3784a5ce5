#pragma once

#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include "core/types.hpp"

namespace lyre {

/// Counts topics for one row at a time, and lists them in order at a 64th of the cost of a dense scan.
class TopicTally {
 public:
  explicit TopicTally(std::uint32_t topics) : counts_(topics), seen_((topics + 63) / 64) {}

  void add(Topic topic, Count count = 1) {
    counts_[topic] += count;
    seen_[topic / 64] |= std::uint64_t{1} << (topic % 64U);
  }

  /// Calls visit(Topic, Count) for each non-zero count by rising topic, and leaves the tally empty.
  template <typename Visit>
  void drain(Visit visit) {
    for (std::size_t block = 0; block < seen_.size(); ++block) {
      for (std::uint64_t bits = std::exchange(seen_[block], 0); bits != 0; bits &= bits - 1) {
        const auto topic = static_cast<Topic>((block * 64) + std::countr_zero(bits));
        if (const Count count = std::exchange(counts_[topic], 0); count != 0) visit(topic, count);
      }
    }
  }

 private:
  std::vector<Count> counts_;
  std::vector<std::uint64_t> seen_;
};

}  // namespace lyre
