#include "train/trainer.hpp"

#include <array>
#include <chrono>
#include <numeric>
#include <utility>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "train/anchors.hpp"
#include "train/count_summary.hpp"
#include "train/fixed_counts.hpp"
#include "train/learned_priors.hpp"
#include "train/placement.hpp"
#include "train/preconditions.hpp"
#include "train/schedule.hpp"
#include "train/warm_up.hpp"

namespace lyre {
namespace {

/// Runs `work` and returns how long it took.
template <typename Work>
double seconds_for(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

struct Trainer::Parts {
  Communicator* world;
  ModelOptions model;
  TrainOptions options;
  std::uint64_t tokens = 0;  ///< In the whole corpus.

  std::uint64_t iteration = 0;
  double train_seconds = 0;
  Priors priors{};

  // Each refers to those above it.
  std::optional<FixedCounts> fixed;
  SchedulePlan plan;
  PlacedKernel placed{};
  std::unique_ptr<Schedule> schedule{};

  /// Needs a settled table.
  [[nodiscard]] CountSummary summarise() const {
    return summarise_counts(*world, *plan.work.shard, placed.kernel->document_histogram(),
                            schedule->owned_histogram(), schedule->totals(), plan.work.vocabulary_size);
  }

  [[nodiscard]] Likelihood likelihood(const CountSummary& counts) const {
    const Likelihood whole = log_likelihood(counts, priors);
    return fixed ? fixed->given(whole, priors, tokens) : whole;
  }

  /// A slice that is held back counts in the iteration that sampled it.
  [[nodiscard]] std::uint64_t bytes_sent() const { return world->bytes_sent() + schedule->bytes_held_back(); }
};

Trainer::Trainer(Communicator& world, const Shard& shard, std::span<const std::uint64_t> frequencies,
                 const ModelOptions& model, const TrainOptions& options, std::optional<ChainState> resumed,
                 const RowSource& fixed) {
  const int threads = choose_threads(world, options.threads);
  ChainState state;
  std::optional<FixedCounts> fixed_counts;
  world.agree([&] {
    check_trainable(shard, frequencies, model, options);
    if (fixed) fixed_counts.emplace(fixed, model.topics, frequencies.size());
    if (resumed) {
      check_resumable(*resumed, shard, model);
      state = std::move(*resumed);
    } else {
      state.priors = starting_priors(model);
      state.train_seconds = seconds_for([&] {
        state.assignments = starting_assignments(options.init, shard, model.topics, options.seed, threads);
        if (fixed_counts) fixed_counts->guide(shard, options.seed, state.assignments);
      });
    }
  });

  // Seed words or an earlier model say what the topics are, and anchors would pull against them.
  if (!resumed && !fixed && options.init == InitChoice::kAuto) {
    state.train_seconds += seconds_for([&] {
      Anchors(world, shard, frequencies, model.topics, options.seed, threads).guide(state.assignments);
    });
  }

  parts_ = std::make_unique<Parts>(
      Parts{.world = &world,
            .model = model,
            .options = options,
            .tokens = std::accumulate(frequencies.begin(), frequencies.end(), std::uint64_t{0}) -
                      (fixed_counts ? fixed_counts->tokens() : 0),
            .iteration = state.iteration,
            .train_seconds = world.allreduced(state.train_seconds, Reduction::kMax),
            .priors = {.alpha = model.alpha.value_or(state.priors.alpha),
                       .beta = model.beta.value_or(state.priors.beta)},
            .fixed = std::move(fixed_counts),
            .plan = plan_schedule(world, shard, frequencies, model.topics, options)});
  parts_->placed = place_kernel(world, parts_->plan.work, state.assignments, frequencies, options,
                                kernel_may_keep_table(world, parts_->fixed.has_value()));
  parts_->schedule = make_schedule({.world = &world,
                                    .plan = &parts_->plan,
                                    .kernel = parts_->placed.kernel.get(),
                                    .fixed = parts_->fixed ? &*parts_->fixed : nullptr},
                                   state.assignments);
}

Trainer::~Trainer() = default;

IterationReport Trainer::step(bool evaluate) {
  Parts& parts = *parts_;
  Communicator& world = *parts.world;
  // Else the time that one rank spent on a checkpoint would count as the others' waiting.
  world.barrier();
  const double waited_before = world.seconds_waited();
  const std::uint64_t sent_before = parts.bytes_sent();

  ++parts.iteration;
  const double tokens_per_word =
      static_cast<double>(parts.tokens) / static_cast<double>(parts.plan.work.vocabulary_size);
  std::optional<CountSummary> counts;
  std::uint64_t nonzeros = 0;
  const double elapsed = seconds_for([&] {
    parts.placed.kernel->begin_sweep(
        {.seed = parts.options.seed,
         .iteration = parts.iteration,
         .priors = sweep_priors(parts.options.init, parts.iteration, parts.priors, tokens_per_word)});
    parts.schedule->sweep();
    nonzeros = parts.schedule->nonzeros();
    const bool learn = learns_priors_after(parts.model, parts.iteration);
    // On the clock, so that no transfer hides behind an evaluation.
    if (evaluate || learn) parts.schedule->settle();
    if (learn) {
      counts = parts.summarise();
      parts.priors = learn_priors(parts.model, *counts, std::move(parts.priors));
    }
  });

  const double waited = world.seconds_waited() - waited_before;
  std::array<std::uint64_t, 2> sums{parts.bytes_sent() - sent_before, nonzeros};
  std::array<double, 3> longest{elapsed, elapsed - waited, waited};
  world.allreduce(sums);
  world.allreduce(longest, Reduction::kMax);
  parts.train_seconds += longest[0];

  IterationReport report{.iteration = parts.iteration,
                         .train_seconds = parts.train_seconds,
                         .tokens_per_second = static_cast<double>(parts.tokens) / longest[0],
                         .compute_seconds = longest[1],
                         .wait_seconds = longest[2],
                         .bytes_sent = sums[0],
                         .model_nonzeros = sums[1],
                         .likelihood = {}};
  if (evaluate) report.likelihood = parts.likelihood(counts ? *counts : parts.summarise());
  return report;
}

Likelihood Trainer::likelihood() {
  parts_->schedule->settle();
  return parts_->likelihood(parts_->summarise());
}

std::uint64_t Trainer::iteration() const { return parts_->iteration; }
const Priors& Trainer::priors() const { return parts_->priors; }
const Placement& Trainer::placement() const { return parts_->placed.placement; }
TopicTotals Trainer::totals() const { return parts_->schedule->totals(); }
std::uint64_t Trainer::peak_device_bytes() const { return parts_->placed.kernel->peak_device_bytes(); }

ChainState Trainer::state() const {
#ifdef __GLIBC__
  malloc_trim(0);  // Freed slices would otherwise add to the peak that the copy below makes.
#endif
  return {.iteration = parts_->iteration,
          .train_seconds = parts_->train_seconds,
          .priors = parts_->priors,
          .assignments = parts_->placed.kernel->assignments()};
}

void Trainer::visit_owned_rows(const std::function<void(std::span<const WordId>, const CountRows&)>& visit) {
  Communicator& world = *parts_->world;
  if (world.allreduced(parts_->schedule->bytes_held_back()) > 0) {
    parts_->train_seconds +=
        world.allreduced(seconds_for([&] { parts_->schedule->settle(); }), Reduction::kMax);
  }
  parts_->schedule->settle();
  parts_->schedule->visit_owned_rows(visit);
}

}  // namespace lyre
