#pragma once

#include <numeric>
#include <utility>
#include <vector>

#include "comm/pending_rows.hpp"

namespace lyre {

/// The sum of every rank's rows, under way.
template <typename Rows>
class PendingSum {
 public:
  PendingSum(Communicator& world, Rows rows)
      : world_(&world),
        blocks_(even_blocks(rows.rows(), world.size())),
        step_(send_ranges(world, std::move(rows), blocks_,
                          [&](int /*rank*/) { return !blocks_[world.rank()].empty(); })) {}

  /// Ends the first step and starts the second, unless that has been done. Collective.
  void start_gathering() {
    if (std::exchange(gathering_, true)) return;
    std::vector<Rows> addends = std::move(step_).take_parts();
    Rows sum = std::move(addends.back());
    addends.pop_back();
    RowIndices all(sum.rows());
    std::iota(all.begin(), all.end(), 0);
    sum = RowFormat<Rows>::add(std::move(sum), addends, std::vector(addends.size(), all));
    const std::vector whole(world_->size(), RowRange{.first = 0, .last = all.size()});
    step_ = send_ranges(*world_, std::move(sum), whole, [&](int rank) { return !blocks_[rank].empty(); });
  }

  /// Collective.
  Rows take() && {
    start_gathering();
    return std::move(step_).take();
  }

 private:
  static std::vector<RowRange> even_blocks(std::size_t rows, std::size_t ranks) {
    std::vector<RowRange> blocks(ranks);
    for (std::size_t rank = 0; rank < ranks; ++rank) {
      blocks[rank] = {.first = rows * rank / ranks, .last = rows * (rank + 1) / ranks};
    }
    return blocks;
  }

  Communicator* world_;
  std::vector<RowRange> blocks_;
  PendingRows<Rows> step_;
  bool gathering_ = false;
};

/// Gives every rank the sum of all ranks' rows, of which each has the same number.
///
/// Steps: two. Rank r is sent the r-th block of every rank's rows; it adds them, and sends the sum to all.
/// Bytes sent by one of P ranks: (P - 1) / P of its own rows, and (P - 1) / P of the sum.
template <typename Rows>
[[nodiscard]] PendingSum<Rows> allreduce(Communicator& world, Rows rows) {
  return {world, std::move(rows)};
}

}  // namespace lyre
