// Rotation. Each row exists once and visits every rank in a round, so word counts are never stale; only the
// topic totals are, until the round ends. A slice leaves as soon as it is sampled, and travels while the
// rank's other slices are.

#include <optional>
#include <utility>

#include "comm/rotate.hpp"
#include "schedule/ring.hpp"
#include "schedule/row_steps.hpp"
#include "schedule/schedule_types.hpp"
#include "schedule/slice_timer.hpp"

namespace lyre {
namespace {

template <typename Steps>
class RttSchedule final : public Steps::Interface {
 public:
  using Rows = typename Steps::Rows;

  RttSchedule(const typename Steps::Context& context, typename Steps::Start start)
      : context_(context),
        steps_(context, start),
        table_(steps_.owned_table(start)),
        arriving_(table_.slices.size()) {
    if (context.plan->timer) timer_.emplace(*context.world, *context.plan);
  }

  void sweep() override {
    const std::size_t batches = context_.plan->work.batches.size();
    const std::size_t batches_in_round = batches / context_.plan->work.rounds;
    const std::size_t slices = table_.slices.size();
    nonzeros_ = 0;
    for (std::size_t batch = 0; batch < batches; ++batch) {
      const std::size_t slice = batch % slices;
      // A GPU is kept busy with this batch and the next, while rows are copied and sent.
      const bool runs_ahead = slices > 1 && context_.plan->overlap && steps_.runs_ahead();
      if (runs_ahead) start(batch);
      // Sent here and not straight after sampling, so that the totals, and whatever the trainer exchanges
      // between sweeps, do not queue behind it on the wire.
      send_sampled();
      if (runs_ahead && (batch + 1) % batches_in_round != 0) start(batch + 1);
      receive(slice);
      visit(batch, table_.slices[slice]);
      sampled_ = slice;
      if (!Steps::kRebuildsRows && batch + slices >= batches) nonzeros_ += table_.slices[slice].nonzeros();
      if ((batch + 1) % batches_in_round == 0) steps_.end_round();
    }
    if (timer_) timer_->tune();
  }

  void settle() override {
    send_sampled();
    for (std::size_t slice = 0; slice < arriving_.size(); ++slice) receive(slice);
  }

  [[nodiscard]] typename Steps::Totals totals() const override { return steps_.totals(); }
  [[nodiscard]] std::uint64_t nonzeros() const override { return nonzeros_; }
  [[nodiscard]] SweepReport last_sweep() const override {
    return {.tokens = timer_ ? std::optional(timer_->tokens()) : std::nullopt};
  }
  [[nodiscard]] std::uint64_t bytes_held_back() const override {
    if (!sampled_ || context_.world->size() == 1) return 0;
    return PendingRows<Rows>::bytes_to_send(table_.slices[*sampled_]);
  }
  void visit_owned_rows(const SliceVisitor<Rows>& visit) const override { table_.for_each_slice(visit); }

 private:
  void visit(std::size_t batch, Rows& rows) {
    if constexpr (!Steps::kRebuildsRows) {
      if (timer_) {
        timer_->visit(batch, [&](const std::function<bool()>& time_is_up) {
          return steps_.visit_part(batch, rows, time_is_up);
        });
        return;
      }
    }
    steps_.visit(batch, rows);
  }

  void start(std::size_t batch) {
    const std::size_t slice = batch % table_.slices.size();
    receive(slice);
    steps_.start(batch, table_.slices[slice]);
  }

  void send_sampled() {
    if (!sampled_) return;
    const std::size_t slice = *sampled_;
    sampled_.reset();
    arriving_[slice] = rotate(*context_.world, std::move(table_.slices[slice]));
    if (!context_.plan->overlap) receive(slice);
  }

  void receive(std::size_t slice) {
    if (auto pending = std::exchange(arriving_[slice], std::nullopt)) {
      table_.slices[slice] = std::move(*pending).take();
    }
  }

  typename Steps::Context context_;
  Steps steps_;
  DistributedTable<Rows> table_;
  std::vector<std::optional<PendingRows<Rows>>> arriving_;
  std::optional<std::size_t> sampled_;  ///< The slice that is done with and has yet to leave.
  std::uint64_t nonzeros_ = 0;
  std::optional<SliceTimer> timer_;
};

EmLoad rtt_em_load(const EmLayout& job) {
  const double owned = job.words / job.ranks;
  const double batch = owned / job.slices;
  if (job.ranks == 1) return {.held = owned, .batch = batch};
  // Old and new rows travel together, but for the last step, and a slice arrives while its like leaves.
  return {.held = owned + batch,
          .passing = (4 * owned) + (3 * batch),
          .batch = batch,
          .sent = ((2 * job.ranks) - 1) * job.words};
}

}  // namespace

ScheduleType rtt_schedule() {
  return {.name = "rtt",
          .alias = "lda-rtt",
          .has_timer = true,
          .slices = [](std::uint32_t depth, int, int) { return static_cast<int>(depth); },
          .batches = ring_batches,
          .for_sampling = make_with<RttSchedule<GibbsSteps>, GibbsSteps>,
          .sampling_load = ring_load,
          .for_em = make_with<RttSchedule<EmSteps>, EmSteps>,
          .em_load = rtt_em_load};
}

}  // namespace lyre
