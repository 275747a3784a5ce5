#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>

#include "cuda/device/slotted_rows.hpp"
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
  /// Likewise adds the tokens to their rows, and to the totals.
  void count(std::size_t first_band, std::span<const RowsView> rows);
  /// Waits for the card.
  Counters finish();

  [[nodiscard]] Assignments assignments() const { return tokens_.assignments(); }
  [[nodiscard]] CountHistogram document_histogram();
  /// Of all topics as one. The rows have no more than `tokens`.
  [[nodiscard]] CountHistogram word_histogram(std::span<const SlottedRows> rows, std::uint64_t tokens);

  [[nodiscard]] const TopicsView& topics() const { return topics_; }
  [[nodiscard]] const Launcher& launcher() const { return launcher_; }
  [[nodiscard]] DeviceMemory& memory() { return memory_; }
  [[nodiscard]] std::uint64_t peak_bytes() const { return std::max(memory_.bytes(), tokens_.peak_bytes()); }
  [[nodiscard]] StagedCopier& copier() { return copier_; }
  [[nodiscard]] const Streams& streams() const { return streams_; }

 private:
  /// Samples the chunks from `first` up to `last` as if they were one, a pass at a time.
  void sample_as_one(std::size_t first, std::size_t last, std::size_t band, const RowsView& rows);
  void sample_tile(std::uint32_t round, const ChunkView& chunk, const Tile& extent, const TileView& tile,
                   const RowsView& frozen, const RowsView& rows);
  /// Counts from `limit` on are listed one by one.
  CountHistogram histogram(std::uint32_t topics, Count limit, std::uint64_t tokens,
                           const std::function<void(const HistogramView&)>& fill);

  const Work* work_;
  const Plan* plan_;
  Streams streams_;
  StagedCopier copier_;
  DeviceMemory memory_;
  Launcher launcher_;
  TopicsView topics_;
  std::uint64_t* small_cells_;
  Pinned<std::uint64_t> host_small_cells_;
  Pinned<LargeCell> large_cells_;
  std::uint64_t room_for_large_cells_ = 0;
  Pinned<float> host_alpha_;
  Pinned<Counters> host_counters_;
  std::uint32_t* frozen_lengths_;
  Unit* frozen_units_;
  TokenStore tokens_;
  Sweep sweep_;
};

}  // namespace lyre::gpu
