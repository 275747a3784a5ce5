#include <numeric>
#include <utility>

#include "core/stopwatch.hpp"
#include "lyre/error.hpp"
#include "models/plsi/em_start.hpp"
#include "placement/placement.hpp"
#include "schedule/schedule.hpp"

namespace lyre {
namespace {

class EmMethod final : public Method {
 public:
  EmMethod(const Problem& problem, EmState start)
      : world_(problem.world),
        exponent_(static_cast<float>(problem.options.tempering)),
        tokens_(std::reduce(problem.frequencies.begin(), problem.frequencies.end())),
        priors_(smoothing_priors(problem.model)),
        plan_(plan_schedule(*world_, *problem.shard, problem.frequencies, problem.model.topics,
                            problem.options, Updates::kNextIteration)),
        placed_(place_kernel(*world_, plan_.work, std::move(start.documents), problem.options)),
        schedule_(
            make_schedule({.world = world_, .plan = &plan_, .kernel = placed_.kernel.get()}, start.table)) {
    for (int slice = 0; slice < plan_.partition.slices(); ++slice) {
      owned_cells_ += plan_.partition.words(world_->rank(), slice).size() * problem.model.topics;
    }
  }

  std::uint64_t iterate(std::uint64_t /*iteration*/) override {
    placed_.kernel->begin_sweep({.totals = schedule_->totals(), .exponent = exponent_});
    schedule_->sweep();
    return owned_cells_;
  }

  void settle() override { schedule_->settle(); }
  [[nodiscard]] std::uint64_t bytes_held_back() const override { return schedule_->bytes_held_back(); }
  [[nodiscard]] std::vector<double> totals() const override { return schedule_->totals(); }

  /// An iteration meets only the probabilities of the one before, and tempered ones, so this is a sweep of
  /// its own.
  Likelihood likelihood() override {
    placed_.kernel->begin_sweep({.totals = schedule_->totals(), .measures = true});
    schedule_->sweep();
    schedule_->settle();
    const double sum = world_->allreduced(placed_.kernel->log_likelihood());
    return {.words = sum, .documents = 0, .per_token = sum / static_cast<double>(tokens_)};
  }

  void visit_owned_rows(const RowVisitor& /*counts*/, const ExpectedRowVisitor& expected) const override {
    schedule_->visit_owned_rows(expected);
  }

  [[nodiscard]] std::shared_ptr<const DocumentState> documents() const override {
    return std::make_shared<const PlsiState>(
        EmState{.documents = placed_.kernel->documents(), .table = {.totals = totals(), .rows = {}}});
  }

  [[nodiscard]] const Priors& priors() const override { return priors_; }
  [[nodiscard]] const Placement& placement() const override { return placed_.placement; }
  [[nodiscard]] std::uint64_t peak_device_bytes() const override {
    return placed_.kernel->peak_device_bytes();
  }

 private:
  Communicator* world_;
  float exponent_;
  std::uint64_t tokens_;  ///< In the whole corpus.
  Priors priors_;
  std::uint64_t owned_cells_ = 0;

  // Each refers to those above it.
  SchedulePlan plan_;
  Placed<EmKernel> placed_;
  std::unique_ptr<EmSchedule> schedule_;
};

}  // namespace

StartedMethod start_em(const Problem& problem, std::optional<ChainState> resumed) {
  StartedMethod started;
  std::optional<EmState> start;
  problem.world->agree([&] {
    if (resumed) {
      const EmState& saved = em_state_of(*resumed);
      if (!saved.table.rows || saved.table.totals.size() != problem.model.topics ||
          saved.documents.topics() != problem.model.topics ||
          saved.documents.rows() != problem.shard->documents()) {
        throw InputError("the saved state is not one of PLSI with these documents and topics");
      }
      start = {.documents = saved.documents.clone(), .table = saved.table};
      resumed.reset();
      return;
    }
    started.seconds = seconds_for([&] {
      start = starting_em_state(*problem.shard, problem.frequencies, problem.model.topics,
                                problem.options.seed, problem.threads);
    });
  });
  started.method = std::make_unique<EmMethod>(problem, std::move(*start));
  return started;
}

}  // namespace lyre
