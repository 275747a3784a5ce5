// Local-global synchronisation. Rows stay with their owners. For each batch a rank pulls copies of the rows
// that the round's documents use, samples, and pushes the differences. While one batch is sampled, the last
// one's differences go out and the next one's rows come in.

#include <algorithm>
#include <array>
#include <optional>
#include <utility>
#include <variant>

#include "comm/broadcast_routing.hpp"
#include "comm/sync_global_with_local.hpp"
#include "comm/sync_local_with_global.hpp"
#include "core/stopwatch.hpp"
#include "schedule/row_steps.hpp"
#include "schedule/schedule_types.hpp"
#include "schedule/stagger.hpp"

namespace lyre {
namespace {

template <typename Steps>
class LgsSchedule final : public Steps::Interface {
 public:
  using Rows = typename Steps::Rows;

  LgsSchedule(const typename Steps::Context& context, typename Steps::Start start)
      : context_(context),
        steps_(context, start),
        table_(steps_.owned_table(start)),
        phases_(context.plan->phases),
        phase_(context.plan->phase),
        slices_(context.plan->partition.slices()),
        routings_(context.plan->work.batches.size()),
        broadcasts_(context.plan->broadcast == Broadcast::kNever ? 0 : routings_.size()),
        pushes_(slices_) {
    const std::vector<Batch>& batches = context.plan->work.batches;
    for (std::size_t batch = 0; batch < batches.size(); ++batch) {
      for (int phase = 0; phase < phases_; ++phase) {
        const auto words = phase == phase_ ? std::span(batches[batch].words) : std::span<const WordId>();
        routings_[batch].at(phase) = make_routing(*context.world, context.plan->partition,
                                                  slice_in_batch(batch, phase, slices_), words);
        if (!broadcasts_.empty())
          broadcasts_[batch].at(phase) = make_broadcast_routing(*context.world, routings_[batch].at(phase));
      }
    }
    if (context.plan->broadcast == Broadcast::kIfQuicker) keep_quicker_routing();
  }

  void sweep() override {
    for (std::size_t batch = 0; batch < routings_.size(); ++batch) {
      Rows rows = std::visit([](auto pending) { return std::move(pending).take(); },
                             arriving_ ? std::move(*arriving_) : pull(batch));
      // With one slice to a phase, the next rows are those that the other phase is about to change.
      if (slices_ > phases_) arriving_ = pull((batch + 1) % routings_.size());

      Rows changes = steps_.changes(batch, std::move(rows));
      if ((batch + 1) % slices_ == 0) steps_.end_round();
      if (!steps_.only_reads()) push(batch, std::move(changes));
    }
    for (int slice = 0; slice < slices_; ++slice) finish_push(slice);
  }

  void settle() override {
    if (arriving_) await(*arriving_);
  }

  [[nodiscard]] typename Steps::Totals totals() const override { return steps_.totals(); }
  [[nodiscard]] SweepReport last_sweep() const override { return {.staleness = context_.plan->staleness}; }
  void visit_owned_rows(const SliceVisitor<Rows>& visit) const override { table_.for_each_slice(visit); }

 private:
  using Pull = std::variant<PendingRows<Rows>, PendingBroadcast<Rows>>;

  static void await(Pull& pull) {
    std::visit([](auto& pending) { pending.wait(); }, pull);
  }

  /// A chain spares the owners' links, and costs copying and hops. Only a trial tells which counts for more.
  void keep_quicker_routing() {
    const auto time_a_pull = [&] {
      context_.world->barrier();
      const double seconds = seconds_for([&] {
        Pull trial = pull(0);
        await(trial);
      });
      return context_.world->allreduced(seconds, Reduction::kMax);
    };
    const double by_broadcast = time_a_pull();
    auto broadcasts = std::exchange(broadcasts_, {});
    if (by_broadcast < time_a_pull()) broadcasts_ = std::move(broadcasts);
  }

  // As an owner a rank takes part in both phases' pulls and pushes, with no local rows in the other's.

  Pull pull(std::size_t batch) {
    std::vector<Pull> pulls;
    for (int phase = 0; phase < phases_; ++phase) {
      const int slice = slice_in_batch(batch, phase, slices_);
      finish_push(slice);
      const auto start = [&](const auto& routings) -> Pull {
        return sync_local_with_global(*context_.world, routings[batch].at(phase), table_.slices[slice]);
      };
      pulls.push_back(broadcasts_.empty() ? start(routings_) : start(broadcasts_));
      if (!context_.plan->overlap) await(pulls.back());
    }
    return std::move(pulls[phase_]);
  }

  void push(std::size_t batch, Rows changes) {
    for (int phase = 0; phase < phases_; ++phase) {
      const int slice = slice_in_batch(batch, phase, slices_);
      Rows sent(context_.plan->work.topics);
      if (phase == phase_) std::swap(sent, changes);
      pushes_[slice] = sync_global_with_local(*context_.world, routings_[batch].at(phase), std::move(sent));
      if (!context_.plan->overlap) finish_push(slice);
    }
  }

  void finish_push(int slice) {
    if (auto pending = std::exchange(pushes_[slice], std::nullopt)) {
      if constexpr (Steps::kRebuildsRows) std::ranges::fill(table_.slices[slice].floats(), 0.0F);
      std::move(*pending).add_to(table_.slices[slice]);
    }
  }

  typename Steps::Context context_;
  Steps steps_;
  DistributedTable<Rows> table_;
  int phases_;
  int phase_;
  int slices_;
  std::vector<std::array<Routing, kPhases>> routings_;             ///< For each batch.
  std::vector<std::array<BroadcastRouting, kPhases>> broadcasts_;  ///< The same, or none.
  std::vector<std::optional<PendingChanges<Rows>>> pushes_;        ///< For each slice.
  std::optional<Pull> arriving_;
};

std::vector<Batch> lgs_batches(const SchedulePlan& plan, int /*rank*/) {
  const Work& work = plan.work;
  const WordPartition& partition = plan.partition;
  std::vector<Batch> batches;
  for (std::uint32_t round = 0; round < work.rounds; ++round) {
    std::vector<bool> used(work.vocabulary_size);
    for (std::size_t document = 0; document < work.shard->documents(); ++document) {
      if (work.round_of(document) != round) continue;
      for (const WordId word : work.shard->document(document)) used[word] = true;
    }
    for (int step = 0; step < partition.slices(); ++step) {
      const int slice = slice_in_batch(step, plan.phase, partition.slices());
      std::vector<WordId> words = slice_words(partition, slice);
      std::erase_if(words, [&](WordId word) { return !used[word]; });
      words.shrink_to_fit();
      batches.push_back({.round = round, .words = std::move(words)});
    }
  }
  return batches;
}

SamplingLoad lgs_sampling_load(const SamplingLayout& job) {
  const TableModel& tables = job.tables;
  const double share = 1 / (job.ranks * job.rounds);
  // A phase's first pull of a slice comes before or after the other phase has sampled it, and the
  // pipeline reaches one slice into the next iteration.
  const TableSize pull = tables.rows_used_by(share, (job.rounds - 0.5) / (2 * job.rounds));
  const double ahead = job.slices > job.phases ? tables.rows_used_by(share, 1).bytes / job.slices : 0;
  const double each_round = pull.bytes + tables.changes(share).bytes + (2 * pull.rows);

  // Of a batch: the next one, the copy from before sampling, and the differences out and in. As an owner, a
  // rank also has on the wire as much as it receives.
  constexpr double kBatchesHeld = 7;
  const TableSize used = tables.rows_used_by(share, 0);
  const double owned = job.whole.stored_bytes(job.whole.rows) / job.ranks;
  const double routing = sizeof(std::uint32_t) * used.rows * job.rounds;
  return {.bytes_held = owned + routing + (kBatchesHeld * used.stored_bytes(used.rows) / job.slices),
          .bytes_sent = (job.ranks - 1) * ((job.rounds * each_round) + ahead),
          .rows_in_round = used.rows,
          .batch = used.part(job.slices)};
}

EmLoad lgs_em_load(const EmLayout& job) {
  // The first iteration also fetches the second's first batch.
  const double batch = job.local_words / job.slices;
  return {.held = (job.words / job.ranks) + batch,
          .passing = 5 * batch,
          .batch = batch,
          .sent = (job.ranks - 1) * ((2 * job.local_words) + (job.slices > 1 ? batch : 0))};
}

}  // namespace

ScheduleType lgs_schedule() {
  return {.name = "lgs",
          .alias = "lda-lgs",
          .compared_rounds = {1, 4},
          .copies_in_step = true,
          .slices = slices_for_phases,
          .batches = lgs_batches,
          .for_sampling = make_with<LgsSchedule<GibbsSteps>, GibbsSteps>,
          .sampling_load = lgs_sampling_load,
          .for_em = make_with<LgsSchedule<EmSteps>, EmSteps>,
          .em_load = lgs_em_load};
}

}  // namespace lyre
