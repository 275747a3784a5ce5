#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "cpu/cell.hpp"
#include "cpu/lane.hpp"
#include "cpu/scratch.hpp"
#include "cpu/topic_scales.hpp"

namespace lyre::cpu {

/// One thread's working memory, kept from cell to cell. A cache line between two is not enough: the
/// prefetcher follows a thread's lanes past their end, and would keep taking the next thread's from it.
struct alignas(16384) Workspace {
  TopicScales scales;
  std::array<Lane, kLanes> lanes;
  std::array<Scratch, kLanes> scratch;
  std::vector<double> exact_weights;
};

/// Resamples each token of a cell once, by exact Gibbs sampling. workspace.scales has been reset to the
/// topic totals, and has the new totals afterwards.
void sample_cell(const Cell& cell, Workspace& workspace);

/// The Highway target that sample_cell runs.
std::int64_t chosen_target();

}  // namespace lyre::cpu
