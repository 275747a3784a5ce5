#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cpu/cpu_kernel.hpp"
#include "cpu/threads/threaded_sampler.hpp"

namespace lyre::cpu {

/// The stream of one batch's tokens in one sweep.
inline Random batch_random(const Sweep& sweep, const Shard& shard, std::size_t batch) {
  return Random(sweep.seed, Purpose::kSampling)
      .keyed(sweep.iteration)
      .keyed(shard.first_document)
      .keyed(batch);
}

/// What the kernels of both orders do with a batch, once they have its inner and outer rows. One thread
/// changes the rows in place; more are a ThreadedSampler.
class BatchSampler {
 public:
  BatchSampler(const Work& work, CpuOptions options);

  [[nodiscard]] const CpuOptions& options() const { return options_; }
  [[nodiscard]] std::string description() const;

  /// Once for each batch, from any thread. Threads will take it in so many steps.
  void plan(std::size_t batch, Runs runs, std::size_t steps);
  [[nodiscard]] const Runs& runs(std::size_t batch) const { return batches_[batch].runs; }

  void begin_sweep(const Sweep& sweep);
  /// As Kernel::sample_part, or as Kernel::sample if `time_is_up` is null.
  std::uint64_t sample(std::size_t batch, InnerRows& inner, CountRows& outer, TopicTotals& totals,
                       const std::function<bool()>* time_is_up);

  Tokens tokens;

 private:
  struct Plan {
    Runs runs;
    Steps steps;
    // Where a visit that ran out of time stopped.
    std::size_t next_chunk = 0;
    std::optional<LaneRanges> unreached;
  };

  std::uint64_t sample_alone(const BatchVisit& visit, std::optional<LaneRanges>& unreached);
  std::uint64_t sample_ranges(const BatchVisit& visit, Random random, LaneRanges& ranges);

  const Shard* shard_;
  std::uint32_t topics_;
  std::size_t vocabulary_size_;
  CpuOptions options_;
  Sweep sweep_;
  RowPriors priors_;
  std::vector<Plan> batches_;
  std::unique_ptr<ThreadedSampler> threaded_;
  std::unique_ptr<Workspace> workspace_;
  RowRewriter rewriter_{1};
};

}  // namespace lyre::cpu
