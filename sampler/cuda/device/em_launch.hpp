#pragma once

// What the host hands to EM's device code. Pointers are to device memory, rows are laid out as in
// ExpectedRows, and every launch is asynchronous. No sum uses an atomic, so a run repeats to the bit.

#include <cuda_runtime_api.h>

#include <cstdint>

#include "sampler/matrix_cell.hpp"

namespace lyre::gpu {

/// One warp's work: a line of the matrix, or part of a long one.
struct Segment {
  static constexpr std::uint32_t kMostCells = 256;
  static constexpr std::uint32_t kWholeLine = UINT32_MAX;

  std::uint64_t first_cell;
  std::uint32_t cells;
  std::uint32_t row;
  std::uint32_t part;  ///< The row of parts that takes its sums, or kWholeLine.
};

/// A line that was cut into segments.
struct LongLine {
  std::uint32_t row;
  std::uint32_t first_part;
  std::uint32_t parts;
};

struct LinesView {
  const MatrixCell* cells;
  const Segment* segments;
  const LongLine* long_lines;
  std::uint32_t segment_count;
  std::uint32_t long_line_count;
};

/// The factors of the lines' own rows, and of those that their cells name.
struct FactorsView {
  const float* own;
  const float* others;
  std::uint32_t width;
};

/// factors = (tokens + floor)^exponent x scales, and if it normalises, over the sum of those.
struct FactorJob {
  float* tokens;
  float* factors;
  const float* scales;
  std::uint32_t rows;
  std::uint32_t width;
  float floor;
  float exponent;
  bool normalises;
  bool clears_tokens;
};

void make_factors(cudaStream_t stream, const FactorJob& job);

/// Adds the tokens of each line that are expected in each topic to its row of `sums`.
void add_expected_tokens(cudaStream_t stream, const LinesView& lines, const FactorsView& factors,
                         float* parts, float* sums);

/// Writes each segment's sum of log p(w | d).
void measure_segments(cudaStream_t stream, const LinesView& lines, const FactorsView& factors, double* sums);

/// Adds row r of `rows` to row r % copies of `sums`.
void add_columns(cudaStream_t stream, const float* rows, std::uint32_t count, std::uint32_t width,
                 double* sums, std::uint32_t copies);

}  // namespace lyre::gpu
