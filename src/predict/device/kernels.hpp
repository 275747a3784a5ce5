#pragma once

// The steps between the libraries' calls. Pointers are to device memory, and every launch is asynchronous.

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

#include "predict/loss.hpp"

namespace lyre::predict {

inline constexpr std::size_t kLossBlocks = 1024;

struct LossPass {
  Loss loss;
  std::size_t rows;
  unsigned vectors;
  const std::int32_t* labels;
  const std::int32_t* positives;
  float* scores;         ///< They become the slopes.
  double* block_losses;  ///< Scratch: kLossBlocks for each vector.
  double* losses;
};

void scores_to_slopes(cudaStream_t stream, const LossPass& pass);

/// Columns in device memory, each `stride` after the last.
template <typename Real>
struct Columns {
  Real* data;
  int rows;
  int count;
  int stride;
};

/// to = D^-1 from
template <typename Real>
void divide_rows(cudaStream_t stream, Columns<Real> from, const Real* pivots, Columns<Real> to);

/// From the R of R'R to the L' and D of L D L'.
template <typename Real>
void split_cholesky(cudaStream_t stream, Columns<Real> from, Real* pivots, Columns<Real> to);

}  // namespace lyre::predict
