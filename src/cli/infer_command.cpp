#include <fmt/core.h>

#include <memory>

#include "analysis/new_documents.hpp"
#include "cli/commands.hpp"
#include "cli/helpers.hpp"
#include "run/output_guard.hpp"

namespace lyre {
namespace {

struct InferArguments {
  std::filesystem::path run;
  std::filesystem::path documents;
  std::vector<std::string> overrides;
  std::filesystem::path output;
};

void run_infer(const InferArguments& arguments) {
  Progress progress(true);
  const Model model = load_model(open_model(arguments.run));
  const Config settings =
      settings_for_file(settings_of_run(arguments.run), arguments.documents, arguments.overrides, progress);
  OutputGuard().uses_run(arguments.run).reads(settings).check(arguments.output);
  const KnownTokens known =
      infer_file(model, settings.corpus, arguments.output, threads_alone(settings.train.threads), progress);
  progress.note(fmt::format("inferred {} documents from {} known tokens; {} tokens were of unknown words",
                            known.documents, known.tokens, known.unknown_tokens));
  if (known.empty_documents == 0) return;
  progress.note(
      fmt::format("documents with no known word, which get the prior's mean: {}", known.empty_documents));
}

}  // namespace

Command infer_command() {
  auto arguments = std::make_shared<InferArguments>();
  return {.name = "infer",
          .summary = "Find the topic proportions of new documents",
          .example = "lyre infer runs/news new.csv --output new-topics.tsv",
          .arguments = {{"RUN", &arguments->run, "A run's folder, or its model file", true},
                        {"PATH", &arguments->documents, "The documents, in any format; - is standard input",
                         true},
                        {"SETTINGS", &arguments->overrides,
                         "key=value: corpus keys that describe the file, and train.threads"},
                        {"--output", &arguments->output,
                         "The table to write; a name ending in .gz is compressed", true}},
          .run = [arguments](Communicator& world) {
            on_root(world, [&] { run_infer(*arguments); });
            return kExitDone;
          }};
}

}  // namespace lyre
