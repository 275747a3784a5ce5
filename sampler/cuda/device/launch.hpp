#pragma once

// What the host hands to the device code. Pointers are to device memory unless they say otherwise, and
// every launch is asynchronous.

#include <cuda_runtime_api.h>

#include <cstdint>

#include "core/random.hpp"
#include "core/types.hpp"
#include "cuda/tile.hpp"
#include "gpu/device/calls.hpp"

namespace lyre::gpu {

using Unit = std::uint16_t;  ///< Of CountRows.

struct Counters {
  std::uint64_t nonzeros;     ///< Entries that the rows have gained.
  std::uint64_t large_cells;  ///< Listed so far for a histogram.
  std::uint32_t next_item;
  std::uint32_t row_overflowed;
};

/// All that is kept for each topic.
struct TopicsView {
  std::uint32_t count;
  unsigned bits;  ///< CountRows::topic_bits
  float beta;
  double beta_sum;
  float* alpha;
  std::int64_t* totals;
  Count* total_changes;  ///< Not yet in `totals`: `copies` rows.
  std::uint32_t copies;
  TopicTerms* terms;
  float* unseen_weights;  ///< beta / size: the weight of a word that the topic lacks.
  float* smoothing;       ///< The running sum of alpha * beta / size.
  Counters* counters;
};

struct ChunkView {
  Document* documents;
  std::uint32_t document_count;
  unsigned index_bits;
  std::uint64_t first_token;  ///< Among those of the round.
  Topic* assignments;         ///< By document.
  Piece* pieces;
  EntryFormat entries;
};

struct TileView {
  const Item* items;
  std::uint32_t item_count;
  std::uint32_t item_tokens;
  const TokenRecord* records;
  std::uint32_t tokens;
  Topic* topics;    ///< The assignments again, in the order of the records.
  Topic* previous;  ///< What the tokens of light words had before they were drawn.
  Count* heavy_changes;
};

/// A band's rows in the layout of CountRows, each in a slot with room to grow.
struct RowsView {
  std::uint32_t count;
  const std::uint64_t* starts;
  std::uint32_t* lengths;
  Unit* units;
};

/// The same without gaps, as they travel. All but the units is in one header, which takes one copy.
struct PackedView {
  std::uint32_t topics;
  std::uint64_t* header;
  Unit* units;

  static constexpr std::size_t header_size(std::uint32_t topics, std::size_t rows) {
    return topics + rows + 2;
  }
  [[nodiscard]] constexpr std::uint64_t* totals() const { return header; }
  [[nodiscard]] constexpr std::uint64_t& overflowed() const { return header[topics]; }
  [[nodiscard]] constexpr std::uint64_t* offsets() const { return header + topics + 1; }
};

struct LargeCell {
  Count count;
  Topic topic;
};

struct HistogramView {
  Count small_counts;
  std::uint64_t* small;  ///< For each topic, the cells with each count below small_counts.
  LargeCell* large;      ///< The other cells, in pinned host memory.
  Counters* counters;
};

/// How kernels that keep a dense row of topics in each block are launched.
struct Launcher {
  cudaStream_t stream;
  int multiprocessors;
  std::uint32_t scratch_blocks;  ///< 0 keeps the rows in shared memory.
  void* scratch;
};

/// Adds the pending changes to the totals, and derives the topics' terms from those.
void refresh_topics(cudaStream_t stream, const TopicsView& topics);

/// Makes each document's counts from its assignments.
void count_documents(const Launcher& launcher, const TopicsView& topics, const ChunkView& chunk);

/// Fills TileView::topics from the chunk's assignments.
void gather_topics(cudaStream_t stream, const ChunkView& chunk, const TileView& tile);

/// Draws a topic for each token of the tile. Counts are only read.
void draw_topics(const Launcher& launcher, const TopicsView& topics, const ChunkView& chunk,
                 const TileView& tile, const RowsView& rows, Random random);

enum class RowUpdate : std::uint8_t { kAddTokens, kApplyMoves };

/// Rewrites the rows of the tile's words, and notes the changes to the totals. Follows each draw_topics().
void update_rows(const Launcher& launcher, const TopicsView& topics, const TileView& tile,
                 const RowsView& rows, RowUpdate update);

void unpack_rows(cudaStream_t stream, const TopicsView& topics, const PackedView& packed,
                 const RowsView& rows, bool take_totals);
void pack_rows(cudaStream_t stream, const TopicsView& topics, const RowsView& rows, const PackedView& packed);

void add_documents_to_histogram(const Launcher& launcher, const TopicsView& topics, const ChunkView& chunk,
                                const HistogramView& histogram);
void add_rows_to_histogram(cudaStream_t stream, const TopicsView& topics, const RowsView& rows,
                           const HistogramView& histogram);

}  // namespace lyre::gpu
