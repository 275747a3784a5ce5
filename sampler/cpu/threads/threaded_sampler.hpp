#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "core/topic_tally.hpp"
#include "cpu/lane_sampler.hpp"
#include "cpu/rows/row_rewriter.hpp"
#include "cpu/threads/steps.hpp"

namespace lyre::cpu {

/// One visit to a batch.
struct BatchVisit {
  const Runs& runs;
  Tokens& tokens;
  InnerRows& inner;
  CountRows& outer;
  TopicTotals& totals;
  const RowPriors& priors;
  Random random;
  const std::function<bool()>* time_is_up = nullptr;
};

/// Shares a batch among threads, so that each outer row is opened once and nothing depends on timing.
///
/// In the first half of a step, threads take chunks as they come free. Each chunk is sampled against the
/// inner rows and the totals as the step found them, so it does not matter who takes it. In the second half
/// the threads make the listed moves, each in a stripe of the inner rows and in the order of the chunks,
/// and add up the changes to the totals and to the rows of split runs.
class ThreadedSampler {
 public:
  ThreadedSampler(int threads, std::uint32_t topics);

  /// Samples each chunk once, from `next` round to the one before it, or until time is up. Leaves `next` at
  /// the first that was not reached, and returns the tokens sampled.
  std::uint64_t sample(const BatchVisit& visit, const Steps& steps, std::size_t& next);

 private:
  struct Worker {
    explicit Worker(std::uint32_t topics) : tally(topics) {}

    Workspace workspace;
    std::uint64_t step = 0;  ///< The last that it worked in, which the scales and the changes are of.
    HugeVector<Count> total_changes;
    HugeArray<Move> moves;
    HugeVector<DenseRows::Cell> cell_changes;  ///< To few_rows_ in this step. Losses wrap round.
    std::unique_ptr<InnerRows> own_rows = std::make_unique<InnerRows>(std::in_place_type<DenseRows>);
    TopicTally tally;
  };
  /// What a chunk of the current step leaves for the second half.
  struct alignas(128) ChunkResult {
    std::size_t first_move = 0;
    std::vector<std::uint32_t> stripe_starts;  ///< From first_move, and one more for the end.
    CountRows row_change{1};                   ///< Of a piece.
  };

  /// Returns how many were sampled, from the first.
  std::size_t sample_chunks(const BatchVisit& visit, std::span<const Chunk> chunks);
  void sample_chunk(const BatchVisit& visit, const Chunk& chunk, ChunkResult& result, int thread);
  void sort_moves(std::span<const Move> moves, ChunkResult& result);
  void sum_moves(std::span<const Move> moves, Worker& worker) const;
  void sum_differences(Worker& worker) const;

  void merge_cells(std::size_t stripe);
  void merge(const BatchVisit& visit, std::span<const Chunk> chunks);
  void merge_split_run(std::uint32_t split, std::span<const Chunk> chunks, Worker& worker);
  void merge_totals(TopicTotals& totals, std::size_t first, std::size_t last) const;
  void merge_stripe(InnerRows& inner, std::size_t stripe, std::size_t chunks, Worker& worker) const;

  int threads_;
  std::uint32_t topics_;
  std::size_t stripes_;  ///< A power of two.
  std::vector<Worker> workers_;
  RowRewriter rewriter_;
  /// The inner rows, if they are so few and dense that each thread sums its moves in a copy of their shape.
  DenseRows* few_rows_ = nullptr;
  std::uint64_t step_ = 0;
  std::vector<ChunkResult> results_;
  HugeArray<Move> moves_;
  std::vector<CountRows> split_rows_;  ///< One row each, as the last step left it.
  std::atomic<bool> stopped_ = false;
  std::atomic_flag asking_the_time_;
};

}  // namespace lyre::cpu
