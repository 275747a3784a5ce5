#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "cpu/tokens.hpp"
#include "sampler/word_sort.hpp"

namespace lyre::cpu {

/// Threads take a round in about this many steps, and hear of each other's moves after each.
inline constexpr std::size_t kStepsInRound = 32;

/// What a thread samples at one go: whole runs, or a piece of one long run.
struct Chunk {
  static constexpr std::uint32_t kWhole = ~0U;

  TokenRange tokens;
  std::uint32_t first_run = 0;
  std::uint32_t last_run = 0;
  std::uint32_t split = kWhole;  ///< For a piece, the run's index in Steps::split_runs.
};

/// A batch cut into chunks, which are dealt into steps.
///
/// The pieces of a long run are equal and go to the steps in turn. So the other pieces in one piece's step
/// have at most 1 / steps of the run's tokens, and none if there are no more pieces than steps.
struct Steps {
  std::vector<Chunk> chunks;      ///< By step, and in each the largest first.
  std::vector<std::size_t> ends;  ///< Of each step's chunks.
  std::vector<std::uint32_t> split_runs;
};

/// Makes `steps` steps, unless there are too few tokens for that.
Steps plan_steps(const Runs& runs, std::size_t steps, int threads, std::uint32_t topics);

}  // namespace lyre::cpu
