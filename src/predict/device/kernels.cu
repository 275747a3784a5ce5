#include "gpu/device/calls.hpp"
#include "predict/device/kernels.hpp"

namespace lyre::predict {
namespace {

constexpr unsigned kThreads = 256;

// A thread keeps to one vector, and sums are taken in a fixed order, so that they repeat.
__global__ void loss_kernel(LossPass pass) {
  __shared__ double sums[kThreads];
  const unsigned rows_in_block = kThreads / pass.vectors;
  const unsigned vector = threadIdx.x % pass.vectors;
  double sum = 0;
  if (threadIdx.x < rows_in_block * pass.vectors) {
    const std::int32_t positive = pass.positives[vector];
    for (std::size_t row = (blockIdx.x * rows_in_block) + (threadIdx.x / pass.vectors); row < pass.rows;
         row += gridDim.x * rows_in_block) {
      float& cell = pass.scores[(row * pass.vectors) + vector];
      const LossAndSlope found = loss_at(pass.loss, cell, pass.labels[row], positive);
      cell = found.slope;
      sum += found.loss;
    }
  }
  sums[threadIdx.x] = sum;
  __syncthreads();
  if (threadIdx.x >= pass.vectors) return;
  for (unsigned row = 1; row < rows_in_block; ++row) sum += sums[(row * pass.vectors) + vector];
  pass.block_losses[(vector * kLossBlocks) + blockIdx.x] = sum;
}

// A warp to a vector.
__global__ void sum_losses_kernel(LossPass pass) {
  double sum = 0;
  for (unsigned block = threadIdx.x; block < kLossBlocks; block += warpSize) {
    sum += pass.block_losses[(blockIdx.x * kLossBlocks) + block];
  }
  for (int distance = warpSize / 2; distance > 0; distance /= 2) sum += __shfl_down_sync(~0U, sum, distance);
  if (threadIdx.x == 0) pass.losses[blockIdx.x] = sum;
}

template <typename Real>
__device__ Real& cell_of(Columns<Real> columns, int row, int column) {
  return columns.data[(static_cast<std::size_t>(column) * columns.stride) + row];
}

// A block to a column, here and below.
template <typename Real>
__global__ void divide_rows_kernel(Columns<Real> from, const Real* pivots, Columns<Real> to) {
  for (int row = threadIdx.x; row < from.rows; row += kThreads) {
    cell_of(to, row, blockIdx.x) = cell_of(from, row, blockIdx.x) / pivots[row];
  }
}

template <typename Real>
__global__ void split_cholesky_kernel(Columns<Real> from, Real* pivots, Columns<Real> to) {
  const int column = blockIdx.x;
  for (int row = threadIdx.x; row < from.rows; row += kThreads) {
    const Real root = cell_of(from, row, row);
    cell_of(to, row, column) = row <= column ? cell_of(from, row, column) / root : 0;
    if (row == column) pivots[row] = root * root;
  }
}

}  // namespace

void scores_to_slopes(cudaStream_t stream, const LossPass& pass) {
  constexpr unsigned kWarp = 32;
  loss_kernel<<<kLossBlocks, kThreads, 0, stream>>>(pass);
  sum_losses_kernel<<<pass.vectors, kWarp, 0, stream>>>(pass);
  gpu::check(cudaGetLastError(), "find the losses");
}

template <typename Real>
void divide_rows(cudaStream_t stream, Columns<Real> from, const Real* pivots, Columns<Real> to) {
  divide_rows_kernel<<<from.count, kThreads, 0, stream>>>(from, pivots, to);
  gpu::check(cudaGetLastError(), "divide by the pivots");
}

template <typename Real>
void split_cholesky(cudaStream_t stream, Columns<Real> from, Real* pivots, Columns<Real> to) {
  split_cholesky_kernel<<<from.count, kThreads, 0, stream>>>(from, pivots, to);
  gpu::check(cudaGetLastError(), "find the pivots");
}

template void divide_rows(cudaStream_t, Columns<float>, const float*, Columns<float>);
template void divide_rows(cudaStream_t, Columns<double>, const double*, Columns<double>);
template void split_cholesky(cudaStream_t, Columns<float>, float*, Columns<float>);
template void split_cholesky(cudaStream_t, Columns<double>, double*, Columns<double>);

}  // namespace lyre::predict
