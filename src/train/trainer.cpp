#include "train/trainer.hpp"

#include <algorithm>
#include <utility>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "core/stopwatch.hpp"
#include "train/preconditions.hpp"
#include "train/solo_method.hpp"

namespace lyre {
namespace {

/// One rank's, for one iteration.
struct RankFigures {
  double elapsed;
  double waited;
  double staleness;
  std::uint64_t tokens;  ///< In its shard.
  std::uint64_t sampled;
  std::uint64_t bytes_sent;
  std::uint64_t nonzeros;

  [[nodiscard]] double seconds_for_shard() const {
    return (elapsed - waited) * static_cast<double>(tokens) / std::max(static_cast<double>(sampled), 1.0);
  }
};

/// Its train_seconds are those of this iteration alone.
IterationReport report_on(const std::vector<RankFigures>& ranks) {
  IterationReport report;
  for (const RankFigures& rank : ranks) {
    report.train_seconds = std::max(report.train_seconds, rank.elapsed);
    report.compute_seconds = std::max(report.compute_seconds, rank.elapsed - rank.waited);
    report.wait_seconds = std::max(report.wait_seconds, rank.waited);
    report.bytes_sent += rank.bytes_sent;
    report.model_nonzeros += rank.nonzeros;
    report.tokens_sampled += rank.sampled;
    report.staleness += rank.staleness * static_cast<double>(rank.sampled);
    report.rank_waits.push_back(rank.waited);
  }
  report.staleness /= std::max(static_cast<double>(report.tokens_sampled), 1.0);
  report.tokens_per_second = static_cast<double>(report.tokens_sampled) / report.train_seconds;
  report.slowest_rank =
      static_cast<int>(std::ranges::max_element(ranks, {}, &RankFigures::seconds_for_shard) - ranks.begin());
  return report;
}

}  // namespace

Trainer::Trainer(Communicator& world, const Shard& shard, std::span<const std::uint64_t> frequencies,
                 const ModelOptions& model, const TrainOptions& options, std::optional<ChainState> resumed,
                 const RowSource& fixed)
    : world_(&world), own_tokens_(shard.tokens()) {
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
  StartedMethod started = start_method(*type_, problem, std::move(resumed));
  method_ = std::move(started.method);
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

  const SweepReport sweep = method_->last_sweep();
  const RankFigures own{.elapsed = elapsed,
                        .waited = world.seconds_waited() - waited_before + sweep.seconds_waited,
                        .staleness = sweep.staleness,
                        .tokens = own_tokens_,
                        .sampled = sweep.tokens.value_or(own_tokens_),
                        .bytes_sent = bytes_sent() - sent_before + sweep.bytes_between_cards,
                        .nonzeros = sweep.nonzeros.value_or(nonzeros)};
  // Joined up a tree, which takes fewer messages than each rank's telling every other.
  const Bytes all =
      world.allreduce_with(to_bytes<RankFigures>({&own, 1}), [](Bytes lower, const Bytes& higher) {
        lower.insert(lower.end(), higher.begin(), higher.end());
        return lower;
      });
  IterationReport report = report_on(from_bytes<RankFigures>(all));
  report.iteration = iteration_;
  report.train_seconds = train_seconds_ += report.train_seconds;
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
