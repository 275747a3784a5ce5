#include "schedule/shared_counts.hpp"

#include <algorithm>
#include <utility>

#include "comm/rotate.hpp"

namespace lyre {

DistributedTable<CountRows> count_table(const ScheduleContext& context, std::span<const Topic> assignments) {
  Communicator& world = *context.world;
  const WordPartition& partition = context.plan->partition;
  const Work& work = context.plan->work;
  const int ranks = world.size();

  DistributedTable<CountRows> table{.partition = &partition, .rank = world.rank(), .slices = {}};
  for (int slice = 0; slice < partition.slices(); ++slice) {
    table.slices.push_back(CountRows::zeros(work.topics, partition.words(world.rank(), slice).size()));
  }
  if (context.fixed != nullptr) {
    std::vector<std::vector<WordId>> owned(partition.slices());
    for (int slice = 0; slice < partition.slices(); ++slice)
      owned[slice] = partition.words(world.rank(), slice);
    table.slices = pick_rows(context.fixed->source, work.topics, owned);
  }

  // Each pass over the shard counts for a few steps: one pass would hold all its counts at once, and a pass
  // for each step would take longer the more ranks there are.
  constexpr int kMostPasses = 8;
  const int steps_in_pass = (ranks + kMostPasses - 1) / kMostPasses;
  for (int first_step = 0; first_step < ranks; first_step += steps_in_pass) {
    std::vector<std::span<const WordId>> word_lists;
    for (int step = first_step; step < std::min(ranks, first_step + steps_in_pass); ++step) {
      for (int slice = 0; slice < partition.slices(); ++slice) {
        word_lists.emplace_back(partition.words((world.rank() + ranks - step) % ranks, slice));
      }
    }
    std::vector<CountRows> own = count_word_topics(*work.shard, assignments, work.topics,
                                                   work.vocabulary_size, word_lists, context.threads);
    for (std::size_t list = 0; list < own.size(); ++list) {
      CountRows& visiting = table.slices[list % table.slices.size()];
      CountRows sum = std::move(own[list]);
      if (!visiting.units().empty()) sum = sum_rows(visiting, sum, 1, context.threads);
      visiting = rotate(world, std::move(sum)).take();
    }
  }
  return table;
}

SharedTotals::SharedTotals(const ScheduleContext& context, std::span<const Topic> assignments)
    : world_(context.world), exact_(context.plan->work.topics), local_(exact_) {
  if (context.fixed != nullptr && world_->is_root()) local_ = context.fixed->totals;
  add_topic_totals(assignments, local_, context.threads);
  exchange();
}

void SharedTotals::exchange() {
  for (std::size_t topic = 0; topic < local_.size(); ++topic) local_[topic] -= exact_[topic];
  world_->allreduce(local_);
  for (std::size_t topic = 0; topic < local_.size(); ++topic) exact_[topic] += local_[topic];
  local_ = exact_;
}

}  // namespace lyre
