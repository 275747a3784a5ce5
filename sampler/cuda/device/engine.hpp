#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "cuda/device/token_store.hpp"
#include "cuda/plan.hpp"
#include "gpu/device/runtime.hpp"
#include "sampler/kernel.hpp"

namespace lyre::gpu {

/// Samples a shard's tokens against rows that are on the card, whether they stay there or only visit. Work
/// is put in the streams, and nothing waits for it but finish() and the calls that return a result.
class Engine {
 public:
  /// The device must be the current one. The work and the plan outlive the engine.
  Engine(const Work& work, const Plan& plan, std::span<const Topic> start, int host_threads,
         const Card& card);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  Engine(Engine&&) = delete;
  Engine& operator=(Engine&&) = delete;
  ~Engine();

  void begin_sweep(const Sweep& sweep);

  /// Resamples the tokens of consecutive bands; `rows` has a view for each. New priors or totals need
  /// refresh_topics() first.
  void sample(std::size_t first_band, std::span<const RowsView> rows);
  /// Adds every token to the rows of all the bands, and to the totals.
  void count(std::span<const RowsView> rows);
  /// Waits for the card, and returns how many entries the rows have gained so far.
  std::uint64_t finish();

  [[nodiscard]] Assignments assignments() const { return tokens_.assignments(); }
  [[nodiscard]] CountHistogram document_histogram();
  [[nodiscard]] CountHistogram word_histogram(std::span<const RowsView> rows);

  [[nodiscard]] const TopicsView& topics() const { return topics_; }
  [[nodiscard]] DeviceMemory& memory() { return memory_; }
  [[nodiscard]] const Streams& streams() const { return streams_; }

 private:
  /// Samples the chunks from `first` up to `last` as if they were one, a pass at a time.
  void sample_as_one(std::size_t first, std::size_t last, std::size_t band, const RowsView& rows);
  void sample_tile(std::uint32_t round, const ChunkView& chunk, const Tile& extent, const TileView& tile,
                   const RowsView& frozen, const RowsView& rows);
  CountHistogram histogram(const std::function<void(const HistogramView&)>& fill);

  const Work* work_;
  const Plan* plan_;
  Streams streams_;
  DeviceMemory memory_;
  Launcher launcher_;
  TopicsView topics_;
  std::uint64_t* small_cells_;
  Pinned<LargeCell> large_cells_;
  Pinned<float> host_alpha_;
  Pinned<Counters> host_counters_;
  std::uint32_t* frozen_lengths_;
  Unit* frozen_units_;
  TokenStore tokens_;
  Sweep sweep_;
};

}  // namespace lyre::gpu
