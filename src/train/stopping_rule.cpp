#include "train/stopping_rule.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "lyre/error.hpp"

namespace lyre {

StoppingRule::StoppingRule(const Config& config)
    : options_(&config.train), judging_(model_type(config.model.type).judging) {
  if (options_->stop_on == StopRule::kPerplexity && !config.held_out.is_set()) {
    throw InputError("train.stop_on is perplexity, which needs corpus.held_out");
  }
  if (options_->stop_on != StopRule::kNever && options_->evaluate_every == 0) {
    throw InputError("train.stop_on needs evaluations to go by, but train.evaluate_every is 0");
  }
  // The likelihood is that of the priors too, and dips while they move to their learned values.
  constexpr std::uint64_t kPriorsSettled = 100;
  const bool learns_priors =
      model_type(config.model.type).assigns_tokens && (!config.model.alpha || !config.model.beta);
  if (options_->stop_on == StopRule::kLikelihood && learns_priors)
    judging_.unjudged_iterations = kPriorsSettled;
  course_.rule = static_cast<std::uint64_t>(options_->stop_on);
}

void StoppingRule::resume(std::uint64_t iteration, const Course& saved) {
  resumed_at_ = iteration;
  if (saved.rule == course_.rule) course_ = saved;
  // The checkpoint's own assignments are one sample.
  const std::uint64_t needed = samples_through(iteration);
  if (needed <= 1 || needed == saved.averaged_samples) return;
  throw InputError(fmt::format(
      "train.average_last = {} needs the samples from iteration {} on, and the checkpoint of iteration {} "
      "has no "
      "sum of just those; set train.iterations to {} or more{}",
      options_->average_last, iteration - needed + 1, iteration, iteration + options_->average_last - 1,
      course_.levelled_at == 0 ? "" : ", and train.stop_on=never"));
}

bool StoppingRule::observe(const IterationReport& report) {
  const TrainOptions& options = *options_;
  if (options.stop_on == StopRule::kNever || course_.levelled_at != 0) return false;
  if (report.iteration <= judging_.unjudged_iterations) return false;
  // A last iteration is evaluated out of turn, which a run that is continued past it must not notice.
  if (report.iteration % options.evaluate_every != 0) return false;
  const double score =
      options.stop_on == StopRule::kPerplexity ? -std::log(*report.perplexity) : report.likelihood->per_token;
  if (course_.best_at <= judging_.unjudged_iterations || score > course_.best + options.stop_tolerance) {
    course_.best = score;
    course_.best_at = report.iteration;
  } else if (report.iteration - course_.best_at >= options.stop_patience.value_or(judging_.patience)) {
    course_.levelled_at = report.iteration;
  }
  return course_.levelled_at != 0;
}

std::uint64_t StoppingRule::last_iteration() const {
  if (course_.levelled_at == 0) return options_->iterations;
  return std::min(options_->iterations,
                  std::max(course_.levelled_at + options_->average_last - 1, resumed_at_));
}

std::uint64_t StoppingRule::samples_through(std::uint64_t iteration) const {
  if (options_->average_last == 1) return 0;
  const std::uint64_t before_average = last_iteration() - std::min(last_iteration(), options_->average_last);
  return iteration - std::min(iteration, before_average);
}

Course StoppingRule::course(std::uint64_t iteration) const {
  Course course = course_;
  course.averaged_samples = samples_through(iteration);
  return course;
}

}  // namespace lyre
