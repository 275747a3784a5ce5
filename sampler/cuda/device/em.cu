// EM's time goes on reading one row of factors for each cell. A few lanes share a cell and hold its row in
// registers, 16 bytes to a load, so that it is read once for both the probability and the sums.

#include "cuda/device/block.cuh"
#include "cuda/device/em_launch.hpp"

namespace lyre::gpu {
namespace {

constexpr unsigned kEmThreads = 64;
constexpr unsigned kEmWarps = kEmThreads / kWarp;
constexpr unsigned kColumnThreads = 128;

__device__ std::uint32_t warp_number() { return (blockIdx.x * kEmWarps) + (threadIdx.x / kWarp); }
__device__ unsigned lane_number() { return threadIdx.x % kWarp; }

/// Over the lanes whose numbers differ only in the bits from kFirst up to kEnd.
template <unsigned kFirst = 1, unsigned kEnd = kWarp, typename Number>
__device__ Number sum_of_lanes(Number value) {
#pragma unroll
  for (unsigned bit = kFirst; bit < kEnd; bit *= 2) value += __shfl_xor_sync(kAllLanes, value, bit);
  return value;
}

__device__ const float4* quads_of(const float* rows, std::uint32_t row, std::uint32_t width) {
  return reinterpret_cast<const float4*>(rows + (std::size_t{row} * width));
}

__device__ float add_dot(float sum, float4 left, float4 right) {
  return fmaf(left.w, right.w, fmaf(left.z, right.z, fmaf(left.y, right.y, fmaf(left.x, right.x, sum))));
}

__device__ float4 add_product(float4 sum, float4 left, float4 right) {
  return {fmaf(left.x, right.x, sum.x), fmaf(left.y, right.y, sum.y), fmaf(left.z, right.z, sum.z),
          fmaf(left.w, right.w, sum.w)};
}

__device__ float4 four_of(float value) { return {value, value, value, value}; }

/// Where a segment's sums go. A part starts from zero, and a whole line from what other batches gave it.
struct Target {
  __device__ Target(const Segment& segment, float* parts, float* sums, std::uint32_t width)
      : adds(segment.part == Segment::kWholeLine),
        quads(reinterpret_cast<float4*>(adds ? sums + (std::size_t{segment.row} * width)
                                             : parts + (std::size_t{segment.part} * width))) {}

  __device__ void put(unsigned quad, float4 own, float4 credits) const {
    quads[quad] = add_product(adds ? quads[quad] : four_of(0), own, credits);
  }

  bool adds;
  float4* quads;
};

/// Lane i gets cell first + i. Past the end, that is the last cell with no tokens.
__device__ MatrixCell fetch_cell(const LinesView& lines, const Segment& segment, std::uint32_t first) {
  const std::uint32_t index = first + lane_number();
  MatrixCell cell = lines.cells[segment.first_cell + min(index, segment.cells - 1)];
  if (index >= segment.cells) cell.tokens = 0;
  return cell;
}

/// For rows of up to 4 x kLanes x kQuads floats.
template <unsigned kLanes, unsigned kQuads>
__global__ void __launch_bounds__(kEmThreads)
    expect_kernel(LinesView lines, FactorsView factors, float* parts, float* sums) {
  if (warp_number() >= lines.segment_count) return;
  const Segment segment = lines.segments[warp_number()];
  const unsigned member = lane_number() % kLanes;
  const unsigned group = lane_number() / kLanes;
  const unsigned quads = factors.width / 4;
  const auto read_row = [&](const float* rows, std::uint32_t row, float4(&into)[kQuads]) {
    const float4* const from = quads_of(rows, row, factors.width) + member;
#pragma unroll
    for (unsigned at = 0; at < kQuads; ++at) {
      into[at] = (at * kLanes) + member < quads ? __ldg(from + (at * kLanes)) : four_of(0);
    }
  };

  float4 own[kQuads];
  read_row(factors.own, segment.row, own);
  float4 credits[kQuads] = {};
  for (std::uint32_t first = 0; first < segment.cells; first += kWarp) {
    const MatrixCell fetched = fetch_cell(lines, segment, first);
    const unsigned end = min(kWarp, segment.cells - first);
    for (unsigned step = 0; step < end; step += kWarp / kLanes) {
      float4 other[kQuads];
      read_row(factors.others, __shfl_sync(kAllLanes, fetched.other, step + group), other);
      const float tokens = __shfl_sync(kAllLanes, fetched.tokens, step + group);
      float probability = 0;
#pragma unroll
      for (unsigned at = 0; at < kQuads; ++at) probability = add_dot(probability, own[at], other[at]);
      const float4 credit = four_of(__fdividef(tokens, sum_of_lanes<1, kLanes>(probability)));
#pragma unroll
      for (unsigned at = 0; at < kQuads; ++at) credits[at] = add_product(credits[at], credit, other[at]);
    }
  }

  const Target target(segment, parts, sums, factors.width);
#pragma unroll
  for (unsigned at = 0; at < kQuads; ++at) {
    const float4 total{sum_of_lanes<kLanes>(credits[at].x), sum_of_lanes<kLanes>(credits[at].y),
                       sum_of_lanes<kLanes>(credits[at].z), sum_of_lanes<kLanes>(credits[at].w)};
    const unsigned quad = (at * kLanes) + member;
    if (group == at % (kWarp / kLanes) && quad < quads) target.put(quad, own[at], total);
  }
}

/// Gives each lane the probability of the cell that it fetched, or 1 if it is not among the first `cells`.
__device__ float weigh_cells(const FactorsView& factors, std::uint32_t row, MatrixCell fetched,
                             unsigned cells) {
  const float4* const own = quads_of(factors.own, row, factors.width);
  float result = 1;
  for (unsigned cell = 0; cell < cells; ++cell) {
    const float4* const other =
        quads_of(factors.others, __shfl_sync(kAllLanes, fetched.other, cell), factors.width);
    float probability = 0;
    for (unsigned quad = lane_number(); quad < factors.width / 4; quad += kWarp) {
      probability = add_dot(probability, __ldg(own + quad), __ldg(other + quad));
    }
    probability = sum_of_lanes(probability);
    if (cell == lane_number()) result = probability;
  }
  return result;
}

/// For rows too wide for registers, which are read a second time.
__global__ void __launch_bounds__(kEmThreads)
    expect_wide_kernel(LinesView lines, FactorsView factors, float* parts, float* sums) {
  if (warp_number() >= lines.segment_count) return;
  const Segment segment = lines.segments[warp_number()];
  const float4* const own = quads_of(factors.own, segment.row, factors.width);
  const unsigned quads = factors.width / 4;
  Target target(segment, parts, sums, factors.width);
  for (std::uint32_t first = 0; first < segment.cells; first += kWarp, target.adds = true) {
    const MatrixCell fetched = fetch_cell(lines, segment, first);
    const unsigned cells = min(kWarp, segment.cells - first);
    const float credit = fetched.tokens / weigh_cells(factors, segment.row, fetched, cells);
    // Lanes past the row's end take part in the shuffles too.
    for (unsigned first_quad = 0; first_quad < quads; first_quad += kWarp) {
      const unsigned quad = first_quad + lane_number();
      float4 credits = four_of(0);
      for (unsigned cell = 0; cell < cells; ++cell) {
        const float4* const other =
            quads_of(factors.others, __shfl_sync(kAllLanes, fetched.other, cell), factors.width);
        credits = add_product(credits, four_of(__shfl_sync(kAllLanes, credit, cell)),
                              __ldg(other + min(quad, quads - 1)));
      }
      if (quad < quads) target.put(quad, __ldg(own + quad), credits);
    }
  }
}

__global__ void __launch_bounds__(kColumnThreads)
    add_parts_kernel(const LongLine* lines, const float* __restrict__ parts, float* __restrict__ sums,
                     std::uint32_t width) {
  const LongLine line = lines[blockIdx.x];
  const std::uint32_t column = (blockIdx.y * kColumnThreads) + threadIdx.x;
  if (column >= width) return;
  const float* const first = parts + (std::size_t{line.first_part} * width) + column;
  double sum = 0;
#pragma unroll 16
  for (std::uint32_t part = 0; part < line.parts; ++part) sum += first[std::size_t{part} * width];
  sums[(std::size_t{line.row} * width) + column] += static_cast<float>(sum);
}

__global__ void __launch_bounds__(kEmThreads)
    measure_kernel(LinesView lines, FactorsView factors, double* sums) {
  if (warp_number() >= lines.segment_count) return;
  const Segment segment = lines.segments[warp_number()];
  double sum = 0;
  for (std::uint32_t first = 0; first < segment.cells; first += kWarp) {
    const MatrixCell fetched = fetch_cell(lines, segment, first);
    const double probability = weigh_cells(factors, segment.row, fetched, min(kWarp, segment.cells - first));
    sum += fetched.tokens * log(probability);
  }
  sum = sum_of_lanes(sum);
  if (lane_number() == 0) sums[warp_number()] = sum;
}

__global__ void __launch_bounds__(kEmThreads) factors_kernel(FactorJob job) {
  if (warp_number() >= job.rows) return;
  const std::size_t first = std::size_t{warp_number()} * job.width;
  auto* const tokens = reinterpret_cast<float4*>(job.tokens + first);
  auto* const factors = reinterpret_cast<float4*>(job.factors + first);
  const auto raised = [&](float count) {
    return job.exponent == 1 ? count + job.floor : exp2f(job.exponent * log2f(count + job.floor));
  };
  float sum = 0;
  for (unsigned quad = lane_number(); quad < job.width / 4; quad += kWarp) {
    const float4 counts = tokens[quad];
    const float4 powers{raised(counts.x), raised(counts.y), raised(counts.z), raised(counts.w)};
    const float4 scales = quads_of(job.scales, 0, 0)[quad];
    factors[quad] = add_product(four_of(0), powers, scales);
    sum = add_dot(sum, powers, scales);
    if (job.clears_tokens) tokens[quad] = four_of(0);
  }
  if (!job.normalises) return;
  sum = sum_of_lanes(sum);
  for (unsigned quad = lane_number(); quad < job.width / 4; quad += kWarp) {
    const float4 factor = factors[quad];
    factors[quad] = {factor.x / sum, factor.y / sum, factor.z / sum, factor.w / sum};
  }
}

__global__ void __launch_bounds__(kColumnThreads)
    columns_kernel(const float* __restrict__ rows, std::uint32_t count, std::uint32_t width,
                   double* __restrict__ sums) {
  const std::uint32_t column = (blockIdx.y * kColumnThreads) + threadIdx.x;
  if (column >= width) return;
  double sum = 0;
#pragma unroll 16
  for (std::size_t row = blockIdx.x; row < count; row += gridDim.x) sum += rows[(row * width) + column];
  sums[(std::size_t{blockIdx.x} * width) + column] += sum;
}

auto* expect_kernel_for(std::uint32_t width) {
  if (width <= 32) return &expect_kernel<8, 1>;
  if (width <= 64) return &expect_kernel<8, 2>;
  if (width <= 128) return &expect_kernel<8, 4>;
  if (width <= 256) return &expect_kernel<16, 4>;
  if (width <= 512) return &expect_kernel<32, 4>;
  if (width <= 1024) return &expect_kernel<32, 8>;
  return &expect_wide_kernel;
}

}  // namespace

void make_factors(cudaStream_t stream, const FactorJob& job) {
  if (job.rows == 0) return;
  factors_kernel<<<divide_up(job.rows, kEmWarps), kEmThreads, 0, stream>>>(job);
  check(cudaGetLastError(), "scale rows");
}

void add_expected_tokens(cudaStream_t stream, const LinesView& lines, const FactorsView& factors,
                         float* parts, float* sums) {
  if (lines.segment_count == 0) return;
  auto* const kernel = expect_kernel_for(factors.width);
  kernel<<<divide_up(lines.segment_count, kEmWarps), kEmThreads, 0, stream>>>(lines, factors, parts, sums);
  if (lines.long_line_count > 0) {
    const dim3 blocks(lines.long_line_count, divide_up(factors.width, kColumnThreads));
    add_parts_kernel<<<blocks, kColumnThreads, 0, stream>>>(lines.long_lines, parts, sums, factors.width);
  }
  check(cudaGetLastError(), "take a step of EM");
}

void measure_segments(cudaStream_t stream, const LinesView& lines, const FactorsView& factors, double* sums) {
  if (lines.segment_count == 0) return;
  measure_kernel<<<divide_up(lines.segment_count, kEmWarps), kEmThreads, 0, stream>>>(lines, factors, sums);
  check(cudaGetLastError(), "measure the likelihood");
}

void add_columns(cudaStream_t stream, const float* rows, std::uint32_t count, std::uint32_t width,
                 double* sums, std::uint32_t copies) {
  const dim3 blocks(copies, divide_up(width, kColumnThreads));
  columns_kernel<<<blocks, kColumnThreads, 0, stream>>>(rows, count, width, sums);
  check(cudaGetLastError(), "add up the topics");
}

}  // namespace lyre::gpu
