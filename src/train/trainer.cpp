#include "train/trainer.hpp"

#include <array>
#include <numeric>
#include <utility>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "core/stopwatch.hpp"
#include "train/preconditions.hpp"

namespace lyre {

Trainer::Trainer(Communicator& world, const Shard& shard, std::span<const std::uint64_t> frequencies,
                 const ModelOptions& model, const TrainOptions& options, std::optional<ChainState> resumed,
                 const RowSource& fixed)
    : world_(&world) {
  const Problem problem{.world = &world,
                        .shard = &shard,
                        .frequencies = frequencies,
                        .model = model,
                        .options = options,
                        .threads = choose_threads(world, options.threads),
                        .fixed = fixed};
  world.agree([&] {
    type_ = &model_type(model.type);
    type_->check(model, options, fixed != nullptr);
    check_trainable(shard, frequencies, model, options, problem.threads);
    if (resumed) check_priors(resumed->priors, model.topics);
  });
  if (resumed) {
    iteration_ = resumed->iteration;
    train_seconds_ = resumed->train_seconds;
  }
  StartedMethod started = type_->start(problem, std::move(resumed));
  method_ = std::move(started.method);
  tokens_ = std::reduce(frequencies.begin(), frequencies.end()) - started.fixed_tokens;
  train_seconds_ = world.allreduced(train_seconds_ + started.seconds, Reduction::kMax);
}

Trainer::~Trainer() = default;

IterationReport Trainer::step(bool evaluate) {
  Communicator& world = *world_;
  // A slice that is held back counts in the iteration that sampled it.
  const auto bytes_sent = [&] { return world.bytes_sent() + method_->bytes_held_back(); };
  // Else the time that one rank spent on a checkpoint would count as the others' waiting.
  world.barrier();
  const double waited_before = world.seconds_waited();
  const std::uint64_t sent_before = bytes_sent();

  ++iteration_;
  std::uint64_t nonzeros = 0;
  const double elapsed = seconds_for([&] {
    nonzeros = method_->iterate(iteration_);
    // On the clock, so that no transfer hides behind an evaluation.
    if (evaluate) method_->settle();
  });

  const double waited = world.seconds_waited() - waited_before;
  std::array<std::uint64_t, 2> sums{bytes_sent() - sent_before, nonzeros};
  std::array<double, 3> longest{elapsed, elapsed - waited, waited};
  world.allreduce(sums);
  world.allreduce(longest, Reduction::kMax);
  train_seconds_ += longest[0];

  IterationReport report{.iteration = iteration_,
                         .train_seconds = train_seconds_,
                         .tokens_per_second = static_cast<double>(tokens_) / longest[0],
                         .compute_seconds = longest[1],
                         .wait_seconds = longest[2],
                         .bytes_sent = sums[0],
                         .model_nonzeros = sums[1],
                         .likelihood = {}};
  if (evaluate) report.likelihood = method_->likelihood();
  return report;
}

Likelihood Trainer::likelihood() {
  method_->settle();
  return method_->likelihood();
}

const Priors& Trainer::priors() const { return method_->priors(); }
const Placement& Trainer::placement() const { return method_->placement(); }
std::vector<double> Trainer::totals() const { return method_->totals(); }
std::uint64_t Trainer::peak_device_bytes() const { return method_->peak_device_bytes(); }

ChainState Trainer::state() const {
#ifdef __GLIBC__
  malloc_trim(0);  // Freed slices would otherwise add to the peak that the copy below makes.
#endif
  return {.iteration = iteration_,
          .train_seconds = train_seconds_,
          .priors = priors(),
          .documents = method_->documents()};
}

void Trainer::visit_owned_rows(const RowVisitor& counts, const ExpectedRowVisitor& expected) {
  if (world_->allreduced(method_->bytes_held_back()) > 0) {
    train_seconds_ += world_->allreduced(seconds_for([&] { method_->settle(); }), Reduction::kMax);
  }
  method_->settle();
  method_->visit_owned_rows(counts, expected);
}

}  // namespace lyre
