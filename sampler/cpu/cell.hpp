#pragma once

#include <cstdint>
#include <span>
#include <variant>
#include <vector>

#include "core/count_rows.hpp"
#include "core/random.hpp"
#include "cpu/dense_rows.hpp"
#include "cpu/sparse_rows.hpp"

// A token belongs to two rows of counts, its word's and its document's, and Gibbs sampling treats them
// alike:
//
//     p(k) ~ (inner_k + inner_prior_k) (outer_k + outer_prior_k) / (n_k + V beta)
//
// The *outer* row is the one whose tokens are sampled in a run, and is unpacked for that run. The *inner*
// row differs from token to token. By word, words are outer and documents inner; by document, the reverse.
// One sampler therefore serves both orders.

namespace lyre::cpu {

/// How many outer rows a thread works on at once.
inline constexpr std::size_t kLanes = 8;

/// The sampler reads this far past a segment's last inner row number, to prefetch.
inline constexpr std::size_t kLookAhead = 4;

/// A group of inner rows, which one thread uses at a time.
using Tile = std::variant<SparseRows<std::uint16_t>, SparseRows<std::uint32_t>, DenseRows>;

/// Consecutive tokens that share an outer row.
struct Run {
  std::uint32_t row;
  std::uint32_t tokens;
};

/// The tokens that one group of outer rows has in one tile, as runs in the order of their rows.
struct Segment {
  std::uint64_t first_token = 0;
  std::uint64_t first_run = 0;
  std::uint64_t runs = 0;
};

/// The tokens of one tile.
struct TileTokens {
  HugeVector<std::uint32_t> inner_rows;  ///< With kLookAhead zeros after the last.
  HugeVector<Topic> topics;
  std::vector<Run> runs;
  std::vector<Segment> segments;
};

/// The priors as the two kinds of row see them.
struct CellPriors {
  HugeVector<float> inner;  ///< By topic, padded with zeros to whole blocks.
  HugeVector<float> outer;
  double beta_sum = 0;  ///< V beta.
};

/// What one thread samples without meeting another: kLanes groups of outer rows against one tile.
struct Cell {
  TileTokens& tokens;
  Tile& tile;
  std::span<const Segment, kLanes> segments;
  std::span<CountRows, kLanes> groups;
  Random random;  ///< Shared by the tile's cells.
};

}  // namespace lyre::cpu
