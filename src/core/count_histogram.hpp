#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "core/types.hpp"

namespace lyre {

/// For each topic, how many cells of a count table hold each value above zero. The likelihood and the
/// priors' updates need nothing more of a table, and whole numbers add up the same in any order.
class CountHistogram {
 public:
  /// Counts below this are kept in an array, the rare larger ones in order. n tokens make under sqrt(2n) of
  /// those, so inserting them costs little beside reading the tokens.
  static constexpr Count kSmallCounts = 32;

  explicit CountHistogram(std::uint32_t topics)
      : small_(static_cast<std::size_t>(topics) * kSmallCounts), large_(topics) {}

  [[nodiscard]] std::uint32_t topics() const { return static_cast<std::uint32_t>(large_.size()); }

  void add(Topic topic, Count count, std::uint64_t cells = 1) {
    if (count < kSmallCounts) {
      small_[(static_cast<std::size_t>(topic) * kSmallCounts) + count] += cells;
      return;
    }
    std::vector<Bin>& bins = large_[topic];
    const bool rises = bins.empty() || bins.back().first < count;
    const auto bin = rises ? bins.end() : std::ranges::lower_bound(bins, count, {}, &Bin::first);
    if (rises || bin->first != count) {
      bins.emplace(bin, count, cells);
    } else {
      bin->second += cells;
    }
  }

  /// Calls visit(Count, cells) for each count above zero that a topic has, in rising order.
  template <typename Visit>
  void for_each(Topic topic, Visit visit) const {
    for (Count count = 1; count < kSmallCounts; ++count) {
      const std::uint64_t cells = small_[(static_cast<std::size_t>(topic) * kSmallCounts) + count];
      if (cells != 0) visit(count, cells);
    }
    for (const auto& [count, cells] : large_[topic]) visit(count, cells);
  }

 private:
  using Bin = std::pair<Count, std::uint64_t>;

  std::vector<std::uint64_t> small_;
  std::vector<std::vector<Bin>> large_;
};

}  // namespace lyre
