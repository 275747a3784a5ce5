#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/random.hpp"
#include "cpu/lanes.hpp"
#include "cpu/rows/inner_rows.hpp"
#include "cpu/scratch.hpp"
#include "cpu/tokens.hpp"
#include "cpu/topic_scales.hpp"

namespace lyre::cpu {

/// One thread's working memory. A cache line between two is not enough: the prefetcher follows a thread's
/// lanes past their end, and would keep taking the next thread's from it.
struct alignas(16384) Workspace {
  TopicScales scales;
  Lanes lanes;
  Scratch scratch;
  std::vector<double> exact_weights;
};

/// In a shorter pass, the tokens in flight would be too many of a row's.
inline constexpr std::uint64_t kFewestToShareRows = 16 * kLanes;

/// What one thread samples without hearing from another.
struct Pass {
  Tokens& tokens;
  InnerRows& inner;
  OuterSource outer;
  LaneRanges ranges;  ///< Afterwards, what was not reached.
  Random random;
  std::uint64_t first_number = 0;  ///< Of `random`; at most kLanes are used for a token.
  /// Whether lanes that share an outer row take turns, as they must for an exact chain.
  bool exact = true;
  /// If set, the inner rows are only read, and the moves are listed here. Afterwards, the end of the list.
  Move* moves = nullptr;
  const std::function<bool()>* time_is_up = nullptr;
};

/// Resamples each token of a pass once, by Gibbs sampling. workspace.scales has the topic totals, before and
/// after. A draw sees all earlier ones of the pass, but for two things: unless `exact`, up to kLanes - 1 in
/// its outer row; and if moves are listed, those in its inner row that have another outer row.
void sample_pass(Pass& pass, Workspace& workspace);

/// Makes listed moves, in order.
void make_moves(InnerRows& inner, std::span<const Move> moves);

/// The Highway target that these run.
std::int64_t chosen_target();

}  // namespace lyre::cpu
