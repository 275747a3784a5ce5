#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/narrow_vector.hpp"
#include "core/types.hpp"
#include "cpu/huge_vector.hpp"

// A token belongs to two rows of counts, its word's and its document's, and Gibbs sampling treats them
// alike:
//
//     p(k) ~ (inner_k + inner_prior_k) (outer_k + outer_prior_k) / (n_k + V beta)
//
// The *outer* row is the one whose tokens are sampled in a run, and is unpacked for that run. The *inner*
// row differs from token to token. By word, words are outer and documents inner; by document, the reverse.
// One sampler therefore serves both orders.

namespace lyre::cpu {

/// How many tokens a thread works on at once.
inline constexpr std::size_t kLanes = 8;

/// Vector code reads this far past the last topic of an array.
inline constexpr std::size_t kPadding = 64;

/// The sampler reads this far past a batch's last inner row number, to prefetch.
inline constexpr std::size_t kLookAhead = 4;
inline constexpr std::array<std::uint32_t, kLookAhead> kNoRowsAhead{};

/// A kernel's tokens, by batch and then by outer row.
struct Tokens {
  NarrowVector inner_rows;
  HugeArray<Topic> topics;
};

struct TokenRange {
  std::uint64_t first = 0;
  std::uint64_t last = 0;

  [[nodiscard]] std::uint64_t size() const { return last - first; }
};

using LaneRanges = std::array<TokenRange, kLanes>;

/// A change of topic that an inner row has yet to hear of.
struct Move {
  std::uint32_t inner_row;
  Topic from;
  Topic to;
};

/// The priors as the two kinds of row see them.
struct RowPriors {
  HugeVector<float> inner;  ///< By topic, padded with zeros.
  HugeVector<float> outer;
  double beta_sum = 0;  ///< V beta.
  /// If not null, dense inner rows have priors of their own: row r's are from own[own_rows[r] * own_stride]
  /// on.
  const std::uint32_t* own_rows = nullptr;
  std::size_t own_stride = 0;
  HugeVector<float> own{};

  /// For sparse inner rows, the weights in their masses: by topic, roughly in proportion to
  /// outer / (n_k + V beta). The nearer they are, the tighter is the bound on that bucket.
  std::vector<std::uint8_t> mass_weights{};

  static constexpr int kLevelBits = 15;
  static constexpr std::uint32_t kFewestRounded = 129;  ///< Topics.
  /// For RoundedProposal, or empty: ceil(inner * 2^s) for each s up to kLevelBits, as long as a dense row
  /// each.
  HugeVector<std::int16_t> rounded{};
  std::uint32_t inner_sum = 0;  ///< Rounded up.

  [[nodiscard]] const float* of_inner_row(std::uint32_t row) const {
    return own_rows == nullptr ? inner.data() : &own[own_rows[row] * own_stride];
  }
};

}  // namespace lyre::cpu
