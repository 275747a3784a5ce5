#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "core/count_rows.hpp"
#include "cuda/device/engine.hpp"
#include "cuda/plan.hpp"
#include "gpu/device/runtime.hpp"

namespace lyre::gpu {

/// Takes rows and totals to the card, has them sampled and brings them back, a band at a time. Two bands
/// can be under way, so that one is copied while the other is sampled.
class RowStaging {
 public:
  RowStaging(const Work& work, const Plan& plan, std::span<const std::uint64_t> frequencies, Engine& engine);

  /// See Kernel::start and Kernel::sample.
  void start(std::size_t batch, const CountRows& rows, const TopicTotals& totals);
  void sample(std::size_t batch, CountRows& rows, TopicTotals& totals);

 private:
  struct Buffer {
    std::uint64_t* starts = nullptr;
    std::uint64_t* header = nullptr;
    Unit* units = nullptr;
    Pinned<std::uint64_t> host_header;
    Pinned<Unit> host_units;
    std::uint64_t units_expected = 0;
    Event arrived;
    Event packed;
    Event returned;
  };

  struct Trip {
    std::size_t band;
    Buffer* buffer;
  };

  /// Does nothing if the band is under way.
  void send(std::size_t band, const CountRows& rows, const TopicTotals& totals);
  /// Adds the rows of the earliest band that is under way.
  void receive(CountRows& rows, TopicTotals& totals);

  const Plan* plan_;
  Engine* engine_;
  std::vector<Pinned<std::uint64_t>> starts_;  ///< Of each band's slots.
  std::uint32_t* lengths_;
  Unit* slots_;
  std::array<Buffer, 2> buffers_;
  std::size_t trips_ = 0;
  std::deque<Trip> under_way_;
  Stream stragglers_;
};

}  // namespace lyre::gpu
