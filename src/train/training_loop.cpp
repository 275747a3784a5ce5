#include "train/training_loop.hpp"

#include <fmt/format.h>

#include <utility>

#include "schedule/schedule_types.hpp"
#include "train/memory_check.hpp"
#include "train/sample_sum.hpp"

namespace lyre {

StoppingRule accept_settings(Communicator& world, const Config& config) {
  world.set_timeout(config.train.timeout.value_or(0));
  std::optional<StoppingRule> rule;
  world.agree([&] {
    const bool has_fixed_counts = config.guidance.has_seed_words() || !config.guidance.continue_from.empty();
    const ModelType& type = model_type(config.model.type);
    type.check(config.model, config.train, has_fixed_counts);
    check_schedule(config.train, type.updates, type.name);
    rule.emplace(config);
  });
  return *rule;
}

TrainingLoop::TrainingLoop(Communicator& world, const Config& config, TrainingInput& input,
                           StoppingRule& rule, Callbacks callbacks, std::optional<ChainState> resumed)
    : options_(&config.train), input_(&input), rule_(&rule), callbacks_(std::move(callbacks)) {
  const Corpus& corpus = input.corpus();
  Config settings;
  world.agree([&] {
    settings = input.adapted(config);
    check_room_for_samples(corpus, rule.samples_through(rule.last_iteration()));
  });
  const CorpusProfile profile =
      profile_corpus(world, corpus.shard, corpus.frequencies, input.spellings().bytes());
  const std::string doubt = refuse_what_cannot_fit(world, profile, settings.model, settings.train);
  if (!doubt.empty()) callbacks_.warn(doubt);

  trainer_.emplace(world, corpus.shard, corpus.frequencies, settings.model, settings.train,
                   std::move(resumed), input.fixed_counts());
  for (const std::string& note : trainer_->placement().notes) callbacks_.note(note);
  for (const std::string& warning : trainer_->placement().warnings) callbacks_.warn(warning);
  if (rule.samples_through(trainer_->iteration()) == 1) add_sample(samples_, *trainer_);
}

bool TrainingLoop::run(const std::function<bool(const IterationReport&)>& go_on) {
  const std::uint64_t every = options_->evaluate_every;
  while (trainer_->iteration() < rule_->last_iteration()) {
    const std::uint64_t iteration = trainer_->iteration() + 1;
    IterationReport report =
        trainer_->step(iteration == rule_->last_iteration() || (every > 0 && iteration % every == 0));
    if (report.likelihood) report.perplexity = perplexity();
    if (rule_->observe(report))
      callbacks_.note(fmt::format("levelled off at iteration {} (train.stop_on)", iteration));
    if (rule_->samples_through(iteration) > 0) add_sample(samples_, *trainer_);
    callbacks_.update(report, rule_->last_iteration());
    if (iteration < rule_->last_iteration() && !go_on(report)) return false;
  }
  return true;
}

std::optional<double> TrainingLoop::perplexity() {
  HeldOutSet* const held_out = input_->held_out();
  return held_out == nullptr ? std::nullopt : std::optional(held_out->perplexity(*trainer_));
}

OwnedTable TrainingLoop::take_table() {
  if (samples_.samples == 0) add_sample(samples_, *trainer_);
  return std::exchange(samples_, {});
}

}  // namespace lyre
