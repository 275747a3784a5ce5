#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <string>
#include <utility>

#include "core/random.hpp"
#include "core/stopwatch.hpp"
#include "models/lda/anchors.hpp"
#include "models/lda/clusters.hpp"
#include "models/lda/count_summary.hpp"
#include "models/lda/fixed_counts.hpp"
#include "models/lda/lda.hpp"
#include "models/lda/learned_priors.hpp"
#include "models/lda/warm_up.hpp"
#include "placement/placement.hpp"
#include "schedule/schedule.hpp"

namespace lyre {
namespace {

class GibbsMethod final : public Method {
 public:
  GibbsMethod(const Problem& problem, const ChainState& state, CountBins lengths, bool clustered,
              std::optional<FixedCounts> fixed, std::unique_ptr<DocumentPriors> own_priors,
              std::string own_note)
      : world_(problem.world),
        model_(problem.model),
        options_(problem.options),
        threads_(problem.threads),
        lengths_(std::move(lengths)),
        clustered_(clustered),
        tokens_(std::reduce(problem.frequencies.begin(), problem.frequencies.end()) -
                (fixed ? fixed->tokens() : 0)),
        priors_{.alpha = model_.alpha.value_or(state.priors.alpha),
                .beta = model_.beta.value_or(state.priors.beta)},
        own_priors_(std::move(own_priors)),
        fixed_(std::move(fixed)),
        plan_(plan_schedule(*world_, *problem.shard, problem.frequencies, model_.topics, options_)),
        placed_(place_kernel(*world_, plan_.work, assignments_of(state), problem.frequencies, options_,
                             kernel_may_keep_table(*world_, fixed_.has_value()))),
        schedule_(make_schedule({.world = world_,
                                 .plan = &plan_,
                                 .kernel = placed_.kernel.get(),
                                 .fixed = fixed_ ? &fixed_->rows() : nullptr,
                                 .threads = threads_,
                                 .begin_lap = [this](std::uint64_t lap) { begin_lap(lap); }},
                                assignments_of(state))) {
    if (std::string note = schedule_->description(); !note.empty())
      placed_.placement.notes.push_back(std::move(note));
    if (!own_note.empty()) placed_.placement.notes.push_back(std::move(own_note));
    if (!own_priors_) return;
    model_.alpha.reset();
    priors_ = state.priors;
    own_priors_->start(priors_);
  }

  std::uint64_t iterate(std::uint64_t iteration) override {
    counts_.reset();
    const double tokens_per_word =
        static_cast<double>(tokens_) / static_cast<double>(plan_.work.vocabulary_size);
    sweep_ = {.seed = options_.seed,
              .iteration = iteration,
              .priors = sweep_priors(options_.init, iteration, priors_, tokens_per_word),
              .alphas = own_priors_ ? &own_priors_->alphas() : nullptr};
    placed_.kernel->begin_sweep(sweep_);
    schedule_->sweep();
    const std::uint64_t nonzeros = schedule_->nonzeros();
    if (learns_priors_after(model_, iteration, clustered_ && !own_priors_)) {
      schedule_->settle();
      counts_ = summarise();
      priors_ = learn_priors(model_, *counts_, std::move(priors_), threads_);
      if (own_priors_) own_priors_->learn(placed_.kernel->assignments(), priors_);
    }
    return nonzeros;
  }

  void settle() override { schedule_->settle(); }
  [[nodiscard]] SweepReport last_sweep() const override { return schedule_->last_sweep(); }
  [[nodiscard]] std::uint64_t bytes_held_back() const override { return schedule_->bytes_held_back(); }

  [[nodiscard]] std::vector<double> totals() const override {
    const TopicTotals totals = schedule_->totals();
    return {totals.begin(), totals.end()};
  }

  Likelihood likelihood() override {
    Likelihood whole = log_likelihood(counts_ ? *counts_ : summarise(), priors_, threads_);
    counts_.reset();
    if (own_priors_) {
      whole.documents = own_priors_->log_likelihood(placed_.kernel->assignments());
      whole.per_token = (whole.words + whole.documents) / static_cast<double>(tokens_);
    }
    return fixed_ ? fixed_->given(whole, priors_, tokens_) : whole;
  }

  void visit_owned_rows(const RowVisitor& counts, const ExpectedRowVisitor& /*expected*/) const override {
    schedule_->visit_owned_rows(counts);
  }

  [[nodiscard]] std::shared_ptr<const DocumentState> documents() const override {
    return std::make_shared<const LdaState>(placed_.kernel->assignments());
  }

  [[nodiscard]] const Priors& priors() const override { return priors_; }
  [[nodiscard]] const Placement& placement() const override { return placed_.placement; }
  [[nodiscard]] std::uint64_t peak_device_bytes() const override {
    return placed_.kernel->peak_device_bytes();
  }

 private:
  void begin_lap(std::uint64_t lap) {
    sweep_.seed = Random(options_.seed, Purpose::kSampling).at(lap);
    placed_.kernel->begin_sweep(sweep_);
  }

  /// Needs a settled table.
  [[nodiscard]] CountSummary summarise() const {
    const CountHistogram documents = placed_.kernel->document_histogram();
    return summarise_counts(*world_, lengths_, documents, schedule_->owned_histogram(threads_),
                            schedule_->totals(), plan_.work.vocabulary_size, threads_);
  }

  Communicator* world_;
  ModelOptions model_;
  TrainOptions options_;
  int threads_;
  CountBins lengths_;     ///< Of the documents.
  bool clustered_;        ///< At the start.
  std::uint64_t tokens_;  ///< In the whole corpus.
  Priors priors_;
  std::unique_ptr<DocumentPriors> own_priors_;
  Sweep sweep_;
  std::optional<CountSummary> counts_;  ///< If this iteration learned priors from them.

  // Each refers to those above it.
  std::optional<FixedCounts> fixed_;
  SchedulePlan plan_;
  Placed<Kernel> placed_;
  std::unique_ptr<Schedule> schedule_;
};

void check_assignments(const Assignments& assignments, const Shard& shard, std::uint32_t topics) {
  if (assignments.size() != shard.tokens()) {
    throw InputError(fmt::format("the saved state has {} tokens where the corpus has {}", assignments.size(),
                                 shard.tokens()));
  }
  if (std::ranges::any_of(assignments, [&](Topic topic) { return topic >= topics; })) {
    throw InputError(fmt::format("the saved state uses more than {} topics", topics));
  }
}

}  // namespace

StartedMethod start_gibbs(const Problem& problem, std::optional<ChainState> resumed) {
  return start_gibbs_with(problem, std::move(resumed), nullptr, "");
}

StartedMethod start_gibbs_with(const Problem& problem, std::optional<ChainState> resumed,
                               std::unique_ptr<DocumentPriors> own_priors, std::string note) {
  const RowSource& fixed = problem.fixed;
  const TrainOptions& options = problem.options;
  const bool is_new = !resumed;
  StartedMethod started;
  // Seed words or an earlier model say what the topics are, and anchors would pull against them.
  const bool anchored = !fixed && options.init == InitChoice::kAuto;
  std::optional<Anchors> anchors;
  if (is_new && anchored) {
    started.seconds = seconds_for([&] {
      anchors.emplace(*problem.world, *problem.shard, problem.frequencies, problem.model.topics, options.seed,
                      problem.threads);
    });
  }
  std::optional<FixedCounts> fixed_counts;
  Assignments assignments;
  problem.world->agree([&] {
    if (fixed) fixed_counts.emplace(fixed, problem.model.topics, problem.frequencies.size());
    if (!is_new) {
      check_assignments(assignments_of(*resumed), *problem.shard, problem.model.topics);
      return;
    }
    started.seconds += seconds_for([&] {
      assignments = anchors ? anchors->starting_assignments()
                            : starting_assignments(options.init, *problem.shard, problem.model.topics,
                                                   options.seed, problem.threads);
      if (fixed_counts) fixed_counts->guide(*problem.shard, options.seed, assignments);
    });
  });
  // Only now, because asking for a GPU waits for CUDA to start.
  CountBins lengths = document_lengths(*problem.world, *problem.shard);
  const bool clustered = anchored && clustering_pays(lengths, problem.model.topics) &&
                         !(gpu_outruns_clustering(lengths) && has_gpu(*problem.world, options.device));
  if (is_new && clustered) {
    started.seconds += seconds_for([&] {
      cluster_documents(*problem.world, *problem.shard, lengths, problem.frequencies, problem.model.topics,
                        options.seed, problem.threads, assignments);
    });
  }
  if (is_new) {
    resumed = {.priors = starting_priors(problem.model),
               .documents = std::make_shared<const LdaState>(std::move(assignments))};
  }
  started.fixed_tokens = fixed_counts ? fixed_counts->tokens() : 0;
  started.method =
      std::make_unique<GibbsMethod>(problem, *resumed, std::move(lengths), clustered, std::move(fixed_counts),
                                    std::move(own_priors), std::move(note));
  return started;
}

}  // namespace lyre
