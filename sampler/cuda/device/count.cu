// Makes counts from assignments and moves. All of it is whole numbers, so the order of threads is of no
// consequence.

#include "cuda/device/block.cuh"
#include "cuda/device/word_row.cuh"

namespace lyre::gpu {
namespace {

/// A block's dense row of counts, with marks on the topics that were touched: listing them in order then
/// costs a 32nd of a dense scan.
template <bool kShared>
class Tally {
 public:
  /// Few topics get fewer marks to a word, so that every thread has some to list.
  static __host__ __device__ unsigned mark_shift(std::uint32_t topics, unsigned threads) {
    unsigned shift = 0;
    while (shift < 5 && (threads << shift) < topics) ++shift;
    return shift;
  }

  static std::size_t shared_bytes(std::uint32_t topics, unsigned threads) {
    return sizeof(Count) * (divide_up(topics, 1U << mark_shift(topics, threads)) + (kShared ? topics : 0));
  }

  __device__ Tally(std::uint32_t topics, void* scratch) : shift_(mark_shift(topics, blockDim.x)) {
    extern __shared__ std::uint32_t tally_memory[];
    const std::uint32_t words = divide_up(topics, 1U << shift_);
    marks_ = tally_memory;
    counts_ = kShared ? reinterpret_cast<Count*>(tally_memory + words)
                      : static_cast<Count*>(scratch) + (std::size_t{blockIdx.x} * topics);
    const std::uint32_t each = divide_up(words, blockDim.x);
    first_word_ = min(words, threadIdx.x * each);
    last_word_ = min(words, first_word_ + each);
    for (std::uint32_t word = first_word_; word < last_word_; ++word) marks_[word] = 0;
    for (std::uint32_t topic = threadIdx.x; topic < topics; topic += blockDim.x) counts_[topic] = 0;
    __syncthreads();
  }

  __device__ void add(std::uint32_t topic, Count count) {
    atomicAdd(&counts_[topic], count);
    atomicOr(&marks_[topic >> shift_], 1U << (topic & ((1U << shift_) - 1)));
  }

  /// Lists the counts that are not zero by rising topic, and empties the tally. Each takes size(Cell)
  /// places in the list, from `place` on: write(Cell, place). Returns the places taken.
  template <typename Size, typename Write>
  __device__ std::uint32_t drain(Size size, Write write) {
    __syncthreads();
    std::uint32_t mine = 0;
    for_each_mine([&](Cell cell) { mine += size(cell); });
    std::uint32_t total = 0;
    std::uint32_t place = running_sum(mine, total) - mine;
    for_each_mine([&](Cell cell) {
      write(cell, place);
      place += size(cell);
      counts_[cell.topic] = 0;
    });
    for (std::uint32_t word = first_word_; word < last_word_; ++word) marks_[word] = 0;
    __syncthreads();
    return total;
  }

 private:
  template <typename Visit>
  __device__ void for_each_mine(Visit visit) const {
    for (std::uint32_t word = first_word_; word < last_word_; ++word) {
      for (std::uint32_t bits = marks_[word]; bits != 0; bits &= bits - 1) {
        const std::uint32_t topic = (word << shift_) + __ffs(static_cast<int>(bits)) - 1;
        if (const Count count = counts_[topic]; count != 0) visit(Cell{topic, count});
      }
    }
  }

  unsigned shift_;
  std::uint32_t* marks_;
  Count* counts_;
  std::uint32_t first_word_;
  std::uint32_t last_word_;
};

/// Shares the indexes below `count` out over the block, and calls use(load(index)) for each. Loads are
/// issued several at a time, since waiting for them is most of the cost.
template <typename Load, typename Use>
__device__ void for_each_loaded(std::uint32_t count, Load load, Use use) {
  constexpr unsigned kAtOnce = 4;
  for (std::uint32_t first = threadIdx.x; first < count; first += kAtOnce * blockDim.x) {
    decltype(load(0U)) values[kAtOnce] = {};
#pragma unroll
    for (unsigned turn = 0; turn < kAtOnce; ++turn) {
      if (first + (turn * blockDim.x) < count) values[turn] = load(first + (turn * blockDim.x));
    }
#pragma unroll
    for (unsigned turn = 0; turn < kAtOnce; ++turn) {
      if (first + (turn * blockDim.x) < count) use(values[turn]);
    }
  }
}

template <bool kShared>
__device__ void add_document(Tally<kShared>& tally, const ChunkView& chunk, const Document& document) {
  const Topic* const topics = chunk.assignments + document.first_token;
  for_each_loaded(
      document.tokens, [&](std::uint32_t token) -> std::uint32_t { return topics[token]; },
      [&](std::uint32_t topic) { tally.add(topic, 1); });
}

template <typename Entry, bool kShared>
__global__ void __launch_bounds__(1024)
    count_documents_kernel(std::uint32_t topics, ChunkView chunk, void* scratch) {
  constexpr std::uint32_t kPerPiece = sizeof(Piece) / sizeof(Entry);
  const std::uint32_t most = chunk.entries.max_count();
  Tally<kShared> tally(topics, scratch);
  Document next = chunk.documents[blockIdx.x];
  for (std::uint32_t index = blockIdx.x; index < chunk.document_count; index += gridDim.x) {
    const Document document = next;
    if (index + gridDim.x < chunk.document_count) next = chunk.documents[index + gridDim.x];
    add_document(tally, chunk, document);

    auto* const row = reinterpret_cast<Entry*>(chunk.pieces + document.first_piece);
    const std::uint32_t entries = tally.drain(
        [&](Cell cell) {
          std::uint32_t needed = 1;
#pragma unroll 1
          for (std::uint32_t left = cell.count; left > most; left -= most) ++needed;
          return needed;
        },
        [&](Cell cell, std::uint32_t place) {
          const std::uint32_t topic = cell.topic << chunk.entries.count_bits;
          std::uint32_t left = cell.count;
#pragma unroll 1
          for (; left > most; left -= most) row[place++] = topic | most;
          row[place] = topic | left;
        });
    const std::uint32_t pieces = divide_up(entries, kPerPiece);
    if (entries + threadIdx.x < pieces * kPerPiece) row[entries + threadIdx.x] = 0;
    if (threadIdx.x == 0) chunk.documents[index].pieces = pieces;
  }
}

template <bool kShared>
__device__ void add_moves(Tally<kShared>& tally, std::uint32_t topics, const TileView& tile, const Item& item,
                          RowUpdate update) {
  const Topic* const now = tile.topics + item.first_token;
  if (update == RowUpdate::kAddTokens) {
    for_each_loaded(
        item.tokens_left, [&](std::uint32_t token) { return now[token]; },
        [&](Topic topic) { tally.add(topic, 1); });
  } else if (item.heavy_row == Item::kLight) {
    const Topic* const before = tile.previous + item.first_token;
    for_each_loaded(
        item.tokens_left, [&](std::uint32_t token) { return make_uint2(before[token], now[token]); },
        [&](uint2 move) {
          if (move.x == move.y) return;
          tally.add(move.x, -1);
          tally.add(move.y, 1);
        });
  } else {
    Count* const changes = tile.heavy_changes + (std::size_t{item.heavy_row} * topics);
    for_each_loaded(
        topics, [&](std::uint32_t topic) { return Cell{topic, changes[topic]}; },
        [&](Cell change) {
          if (change.count == 0) return;
          tally.add(change.topic, change.count);
          changes[change.topic] = 0;
        });
  }
}

/// Empties the tally into a row's slot, and calls written(Cell) for each entry.
template <bool kShared, typename Written>
__device__ void write_row(Tally<kShared>& tally, const TopicsView& topics, const RowsView& rows,
                          std::uint32_t row, Written written) {
  Unit* const slot = rows.units + rows.starts[row];
  const std::uint64_t room = rows.starts[row + 1] - rows.starts[row];
  const std::uint32_t length = tally.drain([&](Cell cell) { return units_in(encode(cell, topics.bits)); },
                                           [&](Cell cell, std::uint32_t place) {
                                             const std::uint64_t entry = encode(cell, topics.bits);
                                             if (place + units_in(entry) <= room)
                                               write_entry(entry, slot + place);
                                             written(cell);
                                           });
  if (threadIdx.x == 0) {
    rows.lengths[row] = length <= room ? length : 0;
    if (length > room) topics.counters->row_overflowed = 1;
  }
}

/// Adds every thread's amount to a counter.
__device__ void add_up(std::uint64_t* counter, std::int64_t amount) {
  amount = warp_running_sum(amount);
  if (threadIdx.x % kWarp == kWarp - 1 && amount != 0) atomic_add(counter, amount);
}

template <bool kShared>
__global__ void __launch_bounds__(1024)
    update_rows_kernel(TopicsView topics, TileView tile, RowsView rows, RowUpdate update, void* scratch) {
  Tally<kShared> tally(topics.count, scratch);
  Count* const total_changes = topics.total_changes + (blockIdx.x % topics.copies * topics.count);
  if (flat_thread() == 0) topics.counters->next_item = 0;
  std::int64_t gained = 0;
  Item next = tile.items[blockIdx.x];
  for (std::uint32_t index = blockIdx.x; index < tile.item_count; index += gridDim.x) {
    const Item item = next;
    if (index + gridDim.x < tile.item_count) next = tile.items[index + gridDim.x];
    if (item.leads == 0) continue;

    const WordRow row(rows, item.row, topics.bits);
    add_moves(tally, topics.count, tile, item, update);
    row.for_each(threadIdx.x, row.length, blockDim.x, [&](Cell cell) {
      tally.add(cell.topic, cell.count);
      atomicSub(&total_changes[cell.topic], cell.count);
      --gained;
    });
    write_row(tally, topics, rows, item.row, [&](Cell cell) {
      atomicAdd(&total_changes[cell.topic], cell.count);
      ++gained;
    });
  }
  add_up(&topics.counters->nonzeros, gained);
}

template <bool kShared>
__global__ void __launch_bounds__(1024)
    merge_rows_kernel(TopicsView topics, RowsView rows, const __grid_constant__ Copies copies,
                      void* scratch) {
  Tally<kShared> tally(topics.count, scratch);
  std::int64_t gained = 0;
  std::int64_t moved = 0;
  for (std::uint32_t index = blockIdx.x; index < rows.count; index += gridDim.x) {
    Count users = 0;
    for (std::uint32_t rank = 0; rank < copies.count; ++rank) {
      const Copies::Copy& copy = copies.each[rank];
      const std::uint32_t shown = copy.lengths[index];
      if (shown == 0) continue;
      ++users;
      const WordRow row(copy.units + rows.starts[index], shown - 1, topics.bits);
      row.for_each(threadIdx.x, row.length, blockDim.x,
                   [&](Cell cell) { tally.add(cell.topic, cell.count); });
      if (copy.is_foreign && threadIdx.x == 0) moved += (row.length + kUnitsInLength) * sizeof(Unit);
    }
    if (users == 0) continue;
    // Sums may wrap around on the way; the result is a count.
    const WordRow row(rows, index, topics.bits);
    row.for_each(threadIdx.x, row.length, blockDim.x, [&](Cell cell) {
      if (users > 1) tally.add(cell.topic, static_cast<Count>(std::int64_t{1 - users} * cell.count));
      --gained;
    });
    write_row(tally, topics, rows, index, [&](Cell) { ++gained; });
  }
  add_up(&topics.counters->merged_nonzeros, gained);
  add_up(&topics.counters->bytes_moved, moved);
}

__device__ void add_cell(const HistogramView& histogram, Cell cell) {
  if (cell.count < histogram.small_counts) {
    atomic_add(&histogram.small[(cell.topic * histogram.small_counts) + cell.count], 1);
  } else {
    histogram.large[atomic_add(&histogram.counters->large_cells, 1)] = {cell.count,
                                                                        static_cast<Topic>(cell.topic)};
  }
}

template <bool kShared>
__global__ void __launch_bounds__(1024)
    document_histogram_kernel(std::uint32_t topics, ChunkView chunk, HistogramView histogram, void* scratch) {
  Tally<kShared> tally(topics, scratch);
  for (std::uint32_t index = blockIdx.x; index < chunk.document_count; index += gridDim.x) {
    add_document(tally, chunk, chunk.documents[index]);
    tally.drain([](Cell) { return 0U; }, [&](Cell cell, std::uint32_t) { add_cell(histogram, cell); });
  }
}

/// A warp to a row. Nearly all cells hold a few small counts, so each block adds up its own first.
__global__ void row_histogram_kernel(unsigned topic_bits, RowsView rows, HistogramView histogram) {
  __shared__ std::uint32_t cells[kMostPooledCounts];
  for (Count count = threadIdx.x; count < histogram.small_counts; count += blockDim.x) cells[count] = 0;
  __syncthreads();
  const std::uint64_t warps = std::uint64_t{gridDim.x} * blockDim.x / kWarp;
  for (std::uint64_t index = flat_thread() / kWarp; index < rows.count; index += warps) {
    const WordRow row(rows, index, topic_bits);
    row.for_each(threadIdx.x % kWarp, row.length, kWarp, [&](Cell cell) {
      if (cell.count < histogram.small_counts) {
        atomicAdd(&cells[cell.count], 1);
      } else {
        add_cell(histogram, {0, cell.count});
      }
    });
  }
  __syncthreads();
  for (Count count = threadIdx.x; count < histogram.small_counts; count += blockDim.x) {
    if (cells[count] != 0) atomic_add(&histogram.small[count], cells[count]);
  }
}

/// Launches whichever of a kernel's two forms keeps its tally where the launcher says.
template <typename Kernel, typename... Arguments>
void launch_tallying(Kernel in_shared, Kernel in_scratch, const Launcher& launcher, std::uint32_t topics,
                     std::uint32_t tasks, const Arguments&... arguments) {
  const unsigned threads = threads_for_row(topics, kWarp, 64);
  const bool shared = launcher.scratch_blocks == 0;
  launch_resident(
      shared ? in_shared : in_scratch, launcher, tasks, threads,
      shared ? Tally<true>::shared_bytes(topics, threads) : Tally<false>::shared_bytes(topics, threads),
      arguments..., launcher.scratch);
}

}  // namespace

void count_documents(const Launcher& launcher, const TopicsView& topics, const ChunkView& chunk) {
  launch_tallying(chunk.entries.narrow ? count_documents_kernel<NarrowEntry, true>
                                       : count_documents_kernel<WideEntry, true>,
                  count_documents_kernel<WideEntry, false>, launcher, topics.count, chunk.document_count,
                  topics.count, chunk);
}

void update_rows(const Launcher& launcher, const TopicsView& topics, const TileView& tile,
                 const RowsView& rows, RowUpdate update) {
  launch_tallying(update_rows_kernel<true>, update_rows_kernel<false>, launcher, topics.count,
                  tile.item_count, topics, tile, rows, update);
}

void merge_rows(const Launcher& launcher, const TopicsView& topics, const RowsView& rows,
                const Copies& copies) {
  launch_tallying(merge_rows_kernel<true>, merge_rows_kernel<false>, launcher, topics.count, rows.count,
                  topics, rows, copies);
}

void add_documents_to_histogram(const Launcher& launcher, const TopicsView& topics, const ChunkView& chunk,
                                const HistogramView& histogram) {
  launch_tallying(document_histogram_kernel<true>, document_histogram_kernel<false>, launcher, topics.count,
                  chunk.document_count, topics.count, chunk, histogram);
}

void add_rows_to_histogram(const Launcher& launcher, const TopicsView& topics, const RowsView& rows,
                           const HistogramView& histogram) {
  constexpr std::uint64_t kThreadsForMultiprocessor = 1024;
  if (rows.count == 0) return;
  launch_flat(
      row_histogram_kernel, launcher.stream,
      std::min(std::uint64_t{rows.count} * kWarp, kThreadsForMultiprocessor * launcher.multiprocessors),
      topics.bits, rows, histogram);
}

}  // namespace lyre::gpu
