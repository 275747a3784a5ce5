#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <memory>

#include "analysis/new_documents.hpp"
#include "cli/commands.hpp"
#include "run/output_guard.hpp"

namespace lyre {
namespace {

struct InferArguments {
  std::filesystem::path run;
  std::filesystem::path documents;
  std::vector<std::string> overrides;
  std::filesystem::path output;
};

void run_infer(Communicator& world, const InferArguments& arguments) {
  Progress progress(world.is_root());
  Config settings;
  std::vector<std::string> columns;
  GpuWarmUp warm_up;
  std::optional<Model> model;
  world.agree([&] {
    // Unlike other commands on new documents, this has a use for their metadata.
    std::vector<std::string> overrides = arguments.overrides;
    const auto asked = std::ranges::stable_partition(overrides, [](const std::string& setting) {
      return !setting.starts_with("corpus.metadata_columns=");
    });
    columns = with_overrides(Config(), asked).corpus.metadata_columns;
    overrides.erase(asked.begin(), asked.end());
    const Config run = settings_of_run(arguments.run);
    if (overrides == arguments.overrides && !run.corpus.metadata_columns.empty()) {
      progress.note(
          fmt::format("to keep the run's metadata beside the topics, add corpus.metadata_columns='[{}]'",
                      fmt::join(run.corpus.metadata_columns, ", ")));
    }
    settings = settings_for_file(run, arguments.documents, overrides, progress);
    settings.corpus.metadata_columns = columns;
    warm_up = warm_up_for_file(arguments.documents, settings.train.device, world.local_rank());
    model = load_model(open_model(arguments.run));
    settings.corpus = with_covariates(settings.corpus, *model, arguments.overrides);
    if (world.is_root()) OutputGuard().uses_run(arguments.run).reads(settings).check(arguments.output);
  });
  const KnownTokens known = infer_file(world, *model, settings, columns, arguments.output, progress);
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
                         "key=value: corpus keys that describe the file, corpus.metadata_columns, "
                         "train.threads and train.device"},
                        {"--output", &arguments->output,
                         "The table to write; a name ending in .gz is compressed", true}},
          .run = [arguments](Communicator& world) {
            run_infer(world, *arguments);
            return kExitDone;
          }};
}

}  // namespace lyre
