#pragma once

#include <cstddef>
#include <span>

#include "sampler/matrix_cell.hpp"

// EM's vector code, for one row at a time. Rows are laid out as in ExpectedRows, and are `width` floats long.
// Factors and scratch start on a cache line.

namespace lyre::cpu {

/// How rows of expected tokens become those of theta or phi.
struct FactorRule {
  const float* scales = nullptr;
  float exponent = 1;
  bool normalises = false;
};

/// factors = (tokens + kEmFloor)^exponent x scales, and if the rule normalises, over the sum of those.
void make_factors(const FactorRule& rule, std::size_t width, const float* tokens, float* factors);

/// A document and its words, or a word and its documents.
struct FactorLine {
  std::size_t width = 0;
  const float* own = nullptr;     ///< Its own factors.
  const float* others = nullptr;  ///< The rows that the cells name.
  std::span<const MatrixCell> cells;
  std::size_t cells_after = 0;  ///< Of later lines, whose rows may be prefetched.
};

/// Adds the tokens of the line that are expected in each topic to `sums`. `scratch` is a row of zeros, before
/// and after.
void add_expected_tokens(const FactorLine& line, float* scratch, float* sums);

/// The sum of log p(w | d) over the line's tokens.
double line_log_likelihood(const FactorLine& line);

}  // namespace lyre::cpu
