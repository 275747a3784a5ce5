#include <memory>

#include "analysis/evaluation.hpp"
#include "cli/commands.hpp"
#include "cli/helpers.hpp"

namespace lyre {
namespace {

void run_evaluate(Communicator& world, EvaluationOptions options) {
  if (begins_with_path(options.overrides)) {
    options.held_out = options.overrides.front();
    options.overrides.erase(options.overrides.begin());
  }
  const std::string result = evaluate_run(world, options);
  on_root(world, [&] { print_result(result); });
}

}  // namespace

Command evaluate_command() {
  auto options = std::make_shared<EvaluationOptions>();
  return {.name = "evaluate",
          .summary = "Print a model's held-out perplexity and its topics' coherence, as JSON",
          .example = "lyre evaluate runs/news test.csv",
          .arguments = {{"RUN", &options->run, "A run's folder, or its model file", true},
                        {"SETTINGS", &options->overrides,
                         "[PATH] [key=value ...]: held-out documents, if not the run's own, and corpus keys "
                         "that describe them"},
                        {"--reference", &options->reference,
                         "Measure coherence on this corpus, not on the run's own"},
                        {"--top-words", &options->top_words, "The words of a topic that are judged"},
                        {"--window", &options->window,
                         "Tokens in a window; by default 10 for NPMI and 110 for c_v"},
                        {"--gensim-windows", &options->gensim_windows,
                         "Count windows as gensim does, to match its figures"},
                        {"--c-v", &options->c_v, "Add the measure c_v"}},
          .run = [options](Communicator& world) {
            run_evaluate(world, *options);
            return kExitDone;
          }};
}

}  // namespace lyre
