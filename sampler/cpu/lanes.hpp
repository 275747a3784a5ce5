#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "core/count_rows.hpp"
#include "cpu/rows/outer_row.hpp"
#include "cpu/rows/row_rewriter.hpp"
#include "cpu/tokens.hpp"
#include "sampler/word_sort.hpp"

namespace lyre::cpu {

/// Where lanes find their outer rows, and leave them.
struct OuterSource {
  const Runs* runs = nullptr;
  std::uint32_t first_run = 0;  ///< The lanes' tokens are in these runs.
  std::uint32_t last_run = 0;
  RowRewriter* rewriter = nullptr;
  int thread = 0;
  /// For a piece of a run, its one row. What the lanes make of that is dropped.
  const CountRows* piece_of = nullptr;
};

struct OpenRow {
  OuterRow row;
  std::uint32_t users = 0;  ///< Lanes that are in its run, or will end there.
  std::uint64_t turn = 0;   ///< The last for which a lane claimed it.
};

/// Walks a range of tokens, with the current run's outer row open.
struct Lane {
  std::uint64_t token = 0;
  std::uint64_t run_end = 0;
  OpenRow* open = nullptr;  ///< Null when the lane is done.
  std::uint64_t end = 0;
  std::uint32_t run = 0;
  std::uint32_t last_run = 0;
  OpenRow* last_open = nullptr;  ///< The last run's row, if a later lane began in that run.
};

/// A thread's lanes. Those whose ranges meet in a run share its open row, so each row is opened once.
class Lanes {
 public:
  /// The ranges rise, and may be empty.
  void start(const OuterSource& source, const LaneRanges& ranges, const TopicScales& scales);
  [[nodiscard]] Lane& operator[](std::size_t index) { return lanes_[index]; }

  /// For a lane at the end of its run.
  void next_run(Lane& lane, const TopicScales& scales);

  /// Closes any rows that are open, and leaves in `ranges` what is still to be sampled.
  void stop(LaneRanges& ranges);

  /// Follows TopicScales::renew.
  void rescale(Topic topic, double old_token_mass, const TopicScales& scales) {
    for (OpenRow& open : rows_) {
      if (open.users > 0) open.row.rescale(topic, old_token_mass, scales);
    }
  }

 private:
  OpenRow* open(std::uint32_t run, const TopicScales& scales);
  void release(OpenRow& open, std::uint32_t run);

  OuterSource source_;
  std::array<Lane, kLanes> lanes_;
  /// One for each lane, and one for each place where two meet.
  std::array<OpenRow, (2 * kLanes) - 1> rows_;
  HugeArray<CountRows::Unit> packed_;
  HugeArray<Topic> topics_;
};

/// Equal ranges. `keep_together(token)` says whether a token must be in the same one as the token before it.
template <typename KeepTogether>
LaneRanges split_among_lanes(TokenRange tokens, KeepTogether keep_together) {
  LaneRanges ranges;
  std::uint64_t end = tokens.first;
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    const std::uint64_t first = end;
    end = std::max(end, tokens.first + (((tokens.size() * (lane + 1)) + kLanes - 1) / kLanes));
    while (end < tokens.last && keep_together(end)) ++end;
    ranges[lane] = {.first = first, .last = end};
  }
  return ranges;
}

}  // namespace lyre::cpu
