#include "schedule/ring.hpp"

namespace lyre {

std::vector<Batch> ring_batches(const SchedulePlan& plan, int rank) {
  const WordPartition& partition = plan.partition;
  std::vector<Batch> batches;
  for (std::uint32_t round = 0; round < plan.work.rounds; ++round) {
    for (int step = 0; step < partition.ranks(); ++step) {
      const int owner = (rank + partition.ranks() - step) % partition.ranks();
      for (int slice = 0; slice < partition.slices(); ++slice) {
        batches.push_back({.round = round, .words = partition.words(owner, slice)});
      }
    }
  }
  return batches;
}

SamplingLoad ring_load(const SamplingLayout& job) {
  const double words = job.whole.rows;
  const double owned = job.whole.stored_bytes(words) / job.ranks;
  const double hops = job.ranks * job.rounds;
  const bool alone = job.ranks == 1;
  return {.bytes_held = owned * (alone ? 1 : 1 + (1 / job.slices)),
          .bytes_sent = alone ? 0 : hops * (job.tables.counts(1, (hops + 1) / (2 * hops)).bytes + words),
          .rows_in_round = words,
          .batch = job.whole.part(job.ranks * job.slices)};
}

}  // namespace lyre
