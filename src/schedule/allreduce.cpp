// The baseline. Every rank holds the whole table, as the sum of each phase's counts. Once a phase has sampled
// a slice its sum is made anew and given to all, whether or not a row changed or is needed.

#include <array>
#include <optional>
#include <utility>

#include "comm/allreduce.hpp"
#include "comm/routing.hpp"
#include "schedule/row_steps.hpp"
#include "schedule/schedule_types.hpp"
#include "schedule/stagger.hpp"

namespace lyre {
namespace {

template <typename Steps>
class AllreduceSchedule final : public Steps::Interface {
 public:
  using Rows = typename Steps::Rows;

  AllreduceSchedule(const typename Steps::Context& context, typename Steps::Start start)
      : context_(context),
        steps_(context, start),
        phases_(context.plan->phases),
        phase_(context.plan->phase),
        slices_(context.plan->partition.slices()),
        sums_(slices_) {
    const Work& work = context.plan->work;
    std::vector<std::span<const WordId>> word_lists(slices_);
    for (int batch = 0; batch < slices_; ++batch) {
      word_lists[slice_in_batch(batch, phase_, slices_)] = work.batches[batch].words;
    }
    own_ = steps_.shares(start, word_lists);
    for (int slice = 0; slice < slices_; ++slice) {
      for (int phase = 0; phase < phases_; ++phase) start_sum(slice, phase);
      finish_sums(slice);
    }
  }

  void sweep() override {
    for (std::size_t batch = 0; batch < context_.plan->work.batches.size(); ++batch) {
      for (int phase = 0; phase < phases_; ++phase) finish_sums(slice_in_batch(batch, phase, slices_));
      for (int phase = 0; phase < phases_; ++phase) {
        for (Sum& next : sums_[slice_in_batch(batch + 1, phase, slices_)]) {
          if (next.pending) next.pending->start_gathering();
        }
      }

      const int slice = slice_in_batch(batch, phase_, slices_);
      steps_.renew_share(batch, rows_of(slice, {.first = 0, .last = sums_[slice][0].rows.rows()}),
                         own_[slice]);
      if ((batch + 1) % slices_ == 0) steps_.end_round();
      if (steps_.only_reads()) continue;

      for (int phase = 0; phase < phases_; ++phase) start_sum(slice_in_batch(batch, phase, slices_), phase);
    }
    for (int slice = 0; slice < slices_; ++slice) finish_sums(slice);
  }

  [[nodiscard]] typename Steps::Totals totals() const override { return steps_.totals(); }
  [[nodiscard]] SweepReport last_sweep() const override { return {.staleness = context_.plan->staleness}; }

  void visit_owned_rows(const SliceVisitor<Rows>& visit) const override {
    const WordPartition& partition = context_.plan->partition;
    const int rank = context_.world->rank();
    for (int slice = 0; slice < slices_; ++slice) {
      std::size_t first = 0;
      for (int owner = 0; owner < rank; ++owner) first += partition.words(owner, slice).size();
      const std::vector<WordId>& words = partition.words(rank, slice);
      visit(words, rows_of(slice, {.first = first, .last = first + words.size()}));
    }
  }

 private:
  /// One phase's counts for the slice_words() of one slice.
  struct Sum {
    Rows rows{1};
    std::optional<PendingSum<Rows>> pending;
  };

  /// Of the table.
  [[nodiscard]] Rows rows_of(int slice, RowRange range) const {
    const auto& [first, second] = sums_[slice];
    Rows rows(context_.plan->work.topics);
    if (phases_ == 1) {
      rows.append(first.rows, range.first, range.last);
    } else if constexpr (!Steps::kRebuildsRows) {
      if (range.last - range.first == first.rows.rows())
        return sum_rows(first.rows, second.rows, 1, context_.threads);
      for (std::size_t row = range.first; row < range.last; ++row) {
        rows.append_sum(first.rows, row, second.rows, row);
      }
    }
    return rows;
  }

  void start_sum(int slice, int phase) {
    const Rows& own = own_[slice];
    sums_[slice].at(phase).pending =
        allreduce(*context_.world, phase == phase_ ? own.clone() : Rows::zeros(own.topics(), own.rows()));
    if (!context_.plan->overlap) finish_sums(slice);
  }

  void finish_sums(int slice) {
    for (Sum& sum : sums_[slice]) {
      if (auto pending = std::exchange(sum.pending, std::nullopt)) sum.rows = std::move(*pending).take();
    }
  }

  typename Steps::Context context_;
  Steps steps_;
  int phases_;
  int phase_;
  int slices_;
  std::vector<std::array<Sum, kPhases>> sums_;
  std::vector<Rows> own_;  ///< This shard's counts, by slice.
};

std::vector<Batch> allreduce_batches(const SchedulePlan& plan, int /*rank*/) {
  const WordPartition& partition = plan.partition;
  std::vector<Batch> batches;
  for (std::uint32_t round = 0; round < plan.work.rounds; ++round) {
    for (int step = 0; step < partition.slices(); ++step) {
      const int slice = slice_in_batch(step, plan.phase, partition.slices());
      batches.push_back({.round = round, .words = slice_words(partition, slice)});
    }
  }
  return batches;
}

SamplingLoad allreduce_sampling_load(const SamplingLayout& job) {
  constexpr double kSlicesHeld = 11;
  const TableModel& tables = job.tables;
  const double words = job.whole.rows;
  const double progress = (job.rounds + 1) / (2 * job.rounds);
  const double own_sent = tables.counts(1 / job.ranks, progress).bytes;
  const double sums_sent = job.phases * tables.counts(1.0 / job.phases, progress).bytes;
  const double sums = job.phases * tables.counts(1.0 / job.phases, 0).stored_bytes(words);
  const double own = tables.counts(1 / job.ranks, 0).stored_bytes(words);
  return {.bytes_held = sums + own + (kSlicesHeld * job.whole.stored_bytes(words) / job.slices),
          .bytes_sent = job.rounds * (job.ranks - 1) * (own_sent + sums_sent + (2 * job.phases * words)),
          .rows_in_round = words,
          .batch = job.whole.part(job.slices)};
}

EmLoad allreduce_em_load(const EmLayout& job) {
  return {.held = 2 * job.words,
          .passing = 2 * job.words,
          .batch = job.words / job.slices,
          .sent = 2 * (job.ranks - 1) * job.words};
}

}  // namespace

ScheduleType allreduce_schedule() {
  return {.name = "allreduce",

          .compared_rounds = {1},
          .copies_in_step = true,
          .slices = slices_for_phases,
          .batches = allreduce_batches,
          .for_sampling = make_with<AllreduceSchedule<GibbsSteps>, GibbsSteps>,
          .sampling_load = allreduce_sampling_load,
          .for_em = make_with<AllreduceSchedule<EmSteps>, EmSteps>,
          .em_load = allreduce_em_load};
}

}  // namespace lyre
