// The small kernels that put topics, tokens and rows in the form that the next one needs.

#include "cuda/device/block.cuh"
#include "cuda/device/word_row.cuh"

namespace lyre::gpu {
namespace {

constexpr unsigned kLoneBlockThreads = 1024;

__global__ void __launch_bounds__(kLoneBlockThreads) refresh_topics_kernel(TopicsView topics) {
  double smoothing_total = 0;
  for (std::uint32_t first = 0; first < topics.count; first += blockDim.x) {
    const std::uint32_t topic = first + threadIdx.x;
    double smoothing = 0;
    if (topic < topics.count) {
      // One copy may have wrapped around; their sum is no larger than the tokens of a pass.
      Count* const changes = topics.total_changes + topic;
      std::uint32_t change = 0;
      for (std::uint32_t copy = 0; copy < topics.copies; ++copy) change += changes[copy * topics.count];
      for (std::uint32_t copy = 0; copy < topics.copies; ++copy) changes[copy * topics.count] = 0;
      const auto total = static_cast<double>(topics.totals[topic] += static_cast<Count>(change));

      const auto size = static_cast<float>(fmax(total, 0.0) + topics.beta_sum);
      const auto size_without = static_cast<float>(fmax(total - 1, 0.0) + topics.beta_sum);
      const TopicTerms terms{topics.alpha[topic], size, 1 / size, 1 / size_without};
      topics.terms[topic] = terms;
      topics.unseen_weights[topic] = topics.beta * terms.inverse;
      smoothing = terms.alpha * (topics.beta * terms.inverse);
    }
    smoothing = running_sum(smoothing, smoothing_total);
    if (topic < topics.count) topics.smoothing[topic] = static_cast<float>(smoothing);
  }
}

__global__ void gather_topics_kernel(ChunkView chunk, TileView tile) {
  const std::uint64_t token = flat_thread();
  if (token >= tile.tokens) return;
  const TokenRecord record = tile.records[token];
  const std::uint32_t place = record & ((1U << chunk.index_bits) - 1);
  tile.topics[token] = chunk.assignments[chunk.documents[record >> chunk.index_bits].first_token + place];
}

/// Most rows are short.
constexpr unsigned kLanesForRow = 16;

__device__ void copy_row(const Unit* from, Unit* to, std::uint32_t length) {
  // A launch lasts as long as its longest row, which would otherwise wait for each load in turn.
  constexpr unsigned kAtOnce = 16;
  for (std::uint32_t first = threadIdx.x % kLanesForRow; first < length; first += kAtOnce * kLanesForRow) {
    Unit units[kAtOnce] = {};
#pragma unroll
    for (unsigned turn = 0; turn < kAtOnce; ++turn) {
      if (const std::uint32_t at = first + (turn * kLanesForRow); at < length) units[turn] = from[at];
    }
#pragma unroll
    for (unsigned turn = 0; turn < kAtOnce; ++turn) {
      if (const std::uint32_t at = first + (turn * kLanesForRow); at < length) to[at] = units[turn];
    }
  }
}

__global__ void unpack_rows_kernel(TopicsView topics, PackedView packed, RowsView rows, bool take_totals) {
  if (take_totals && flat_thread() < topics.count)
    topics.totals[flat_thread()] = packed.totals()[flat_thread()];
  const std::uint64_t row = flat_thread() / kLanesForRow;
  if (row >= rows.count) return;
  const std::uint64_t* const offsets = packed.offsets();
  auto length = static_cast<std::uint32_t>(offsets[row + 1] - offsets[row]);
  if (length > rows.starts[row + 1] - rows.starts[row]) {
    topics.counters->row_overflowed = 1;
    length = 0;
  }
  copy_row(packed.units + (offsets[row] - offsets[0]), rows.units + rows.starts[row], length);
  if (threadIdx.x % kLanesForRow == 0) rows.lengths[row] = length;
}

__global__ void __launch_bounds__(kLoneBlockThreads)
    pack_header_kernel(TopicsView topics, RowsView rows, PackedView packed) {
  constexpr unsigned kEach = 8;
  if (threadIdx.x == 0) {
    packed.overflowed() = topics.counters->row_overflowed;
    packed.offsets()[0] = 0;
  }
  for (std::uint32_t topic = threadIdx.x; topic < topics.count; topic += blockDim.x)
    packed.totals()[topic] = topics.totals[topic];
  std::uint64_t total = 0;
  for (std::uint64_t first = 0; first < rows.count; first += kEach * blockDim.x) {
    const std::uint64_t mine = first + (kEach * threadIdx.x);
    std::uint32_t ends[kEach];
    std::uint32_t sum = 0;
#pragma unroll
    for (unsigned row = 0; row < kEach; ++row)
      ends[row] = sum += mine + row < rows.count ? rows.lengths[mine + row] : 0;
    const std::uint64_t start = running_sum<std::uint64_t>(sum, total) - sum;
#pragma unroll
    for (unsigned row = 0; row < kEach; ++row) {
      if (mine + row < rows.count) packed.offsets()[mine + row + 1] = start + ends[row];
    }
  }
}

__global__ void pack_rows_kernel(RowsView rows, PackedView packed) {
  const std::uint64_t row = flat_thread() / kLanesForRow;
  if (row >= rows.count) return;
  copy_row(rows.units + rows.starts[row], packed.units + packed.offsets()[row], rows.lengths[row]);
}

__global__ void pass_rows_kernel(Passage passage, Passing passing) {
  __shared__ std::uint32_t units_in_block;
  if (threadIdx.x == 0) units_in_block = 0;
  __syncthreads();
  if (const std::uint64_t row = flat_thread() / kLanesForRow; row < passage.copy.count) {
    const std::uint64_t start = passage.copy.starts[row];
    Unit* const copy = passage.copy.units + start;
    Unit* const home = passage.home_units + (start - passage.home_start);
    std::uint32_t& copy_length = passage.copy.lengths[row];
    std::uint32_t& home_length = passage.home_lengths[passage.places[row] - passage.home_row];
    const bool fetches = passing == Passing::kFetch;
    const std::uint32_t length = fetches ? home_length : copy_length;
    copy_row(fetches ? home : copy, fetches ? copy : home, length);
    if (threadIdx.x % kLanesForRow == 0) {
      (fetches ? copy_length : home_length) = length;
      atomicAdd(&units_in_block, length + kUnitsInLength);
    }
  }
  __syncthreads();
  if (threadIdx.x == 0 && passage.bytes_moved != nullptr) {
    atomic_add(passage.bytes_moved, units_in_block * sizeof(Unit));
  }
}

__global__ void show_lengths_kernel(RowsView rows, const std::uint32_t* places, std::uint32_t* shown) {
  if (const std::uint64_t row = flat_thread(); row < rows.count) shown[places[row]] = rows.lengths[row] + 1;
}

}  // namespace

void pass_rows(cudaStream_t stream, const Passage& passage, Passing passing) {
  launch_flat(pass_rows_kernel, stream, std::uint64_t{passage.copy.count} * kLanesForRow, passage, passing);
}

void show_lengths(cudaStream_t stream, const RowsView& rows, const std::uint32_t* places,
                  std::uint32_t* shown) {
  launch_flat(show_lengths_kernel, stream, rows.count, rows, places, shown);
}

void refresh_topics(cudaStream_t stream, const TopicsView& topics) {
  refresh_topics_kernel<<<1, kLoneBlockThreads, 0, stream>>>(topics);
  check(cudaGetLastError(), "launch a kernel");
}

void gather_topics(cudaStream_t stream, const ChunkView& chunk, const TileView& tile) {
  launch_flat(gather_topics_kernel, stream, tile.tokens, chunk, tile);
}

void unpack_rows(cudaStream_t stream, const TopicsView& topics, const PackedView& packed,
                 const RowsView& rows, bool take_totals) {
  launch_flat(unpack_rows_kernel, stream, (std::uint64_t{rows.count} * kLanesForRow) + topics.count, topics,
              packed, rows, take_totals);
}

void pack_rows(cudaStream_t stream, const TopicsView& topics, const RowsView& rows,
               const PackedView& packed) {
  pack_header_kernel<<<1, kLoneBlockThreads, 0, stream>>>(topics, rows, packed);
  launch_flat(pack_rows_kernel, stream, std::uint64_t{rows.count} * kLanesForRow, rows, packed);
}

}  // namespace lyre::gpu
