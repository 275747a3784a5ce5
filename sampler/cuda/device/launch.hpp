#pragma once

// What the host hands to the device code. Pointers are to device memory unless they say otherwise, and
// every launch is asynchronous.

#include <cuda_runtime_api.h>

#include <array>
#include <cstddef>
#include <cstdint>

#include "core/random.hpp"
#include "core/types.hpp"
#include "cuda/tile.hpp"
#include "gpu/device/calls.hpp"

namespace lyre::gpu {

using Unit = std::uint16_t;  ///< Of CountRows.

inline constexpr const char* kRowTooLong = "a word's row holds more tokens than the corpus has of that word";

struct Counters {
  std::uint64_t nonzeros;         ///< Entries that the rows have gained.
  std::uint64_t merged_nonzeros;  ///< The same by merge_rows().
  std::uint64_t bytes_moved;      ///< To and from other ranks' cards.
  std::uint64_t large_cells;      ///< Listed so far for a histogram.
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

/// Some rows of a batch's copy, and their owner's part of the slice.
struct Passage {
  RowsView copy;
  const std::uint32_t* places;  ///< Of the copy's rows in the slice.
  std::uint32_t* home_lengths;
  Unit* home_units;
  std::uint32_t home_row;      ///< The place of the owner's first.
  std::uint64_t home_start;    ///< Where its slot would be in the copy, modulo 2^64.
  std::uint64_t* bytes_moved;  ///< Null if this rank is the owner.
};

/// Some ranks' copies of one owner's rows, in slots like the owner's.
struct Copies {
  static constexpr int kMost = 64;

  struct Copy {
    const std::uint32_t* lengths;  ///< Plus one, or zero for a row that the rank does not use.
    const Unit* units;
    bool is_foreign;
  };
  std::array<Copy, kMost> each;
  std::uint32_t count;
};

struct SortView {
  WordKeys* word_keys;
  std::uint32_t key_count;
  std::uint32_t steps;
  Deal* deals;
  WordId* words;  ///< Of the chunk's tokens in the shard's order. Sorting overwrites them.
  std::uint32_t* keys;
  TokenRecord* spare_records;
  void* working;
  std::size_t working_bytes;
  std::uint32_t* firsts;  ///< The result that cut_tiles() takes.
};

struct LargeCell {
  Count count;
  Topic topic;
};

inline constexpr Count kMostPooledCounts = 4096;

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

std::size_t sort_working_bytes(std::uint32_t tokens, std::uint32_t key_count);
void sort_tokens(cudaStream_t stream, const ChunkView& chunk, std::uint32_t tokens, const SortView& sort,
                 TokenRecord* records);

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

enum class Passing : std::uint8_t { kFetch, kPutBack };

void pass_rows(cudaStream_t stream, const Passage& passage, Passing passing);
/// Writes the lengths of a Copies::Copy, which are zero until then.
void show_lengths(cudaStream_t stream, const RowsView& rows, const std::uint32_t* places,
                  std::uint32_t* shown);
/// Adds to each row the difference between it and each copy of it.
void merge_rows(const Launcher& launcher, const TopicsView& topics, const RowsView& rows,
                const Copies& copies);

void add_documents_to_histogram(const Launcher& launcher, const TopicsView& topics, const ChunkView& chunk,
                                const HistogramView& histogram);
/// All go under topic 0, which has up to kMostPooledCounts small counts.
void add_rows_to_histogram(const Launcher& launcher, const TopicsView& topics, const RowsView& rows,
                           const HistogramView& histogram);

}  // namespace lyre::gpu
