#include <fmt/format.h>

#include <memory>

#include "analysis/document_exports.hpp"
#include "analysis/h5ad_export.hpp"
#include "cli/commands.hpp"
#include "cli/helpers.hpp"
#include "run/output_guard.hpp"
#include "run/progress.hpp"
#include "store/mallet_state.hpp"
#include "store/mallet_tables.hpp"
#include "store/run_folder.hpp"

namespace lyre {
namespace {

struct ExportArguments {
  std::filesystem::path run;
  std::string format;
  std::filesystem::path output;
  bool keep_word_ids = false;
};

void export_mallet_state(const RunFolder& folder, const ExportArguments& arguments) {
  const Manifest manifest = RunDocuments(folder).manifest();
  if (const ModelType& type = model_type(model_name(manifest.identity)); !type.assigns_tokens) {
    throw InputError(
        fmt::format("{}: a run of {} gives its tokens no topics, so it has no mallet-state; export npz, "
                    "mallet-doc-topics or mallet-word-topic-counts",
                    folder.path().string(), type.title));
  }
  write_mallet_state(folder.checkpoints(), manifest,
                     arguments.keep_word_ids ? WordNumbering::kVocabulary : WordNumbering::kFirstAppearance,
                     arguments.output);
  Progress(true).note("exported the state of iteration " + std::to_string(manifest.iteration));
}

void export_run(const ExportArguments& arguments) {
  const RunFolder folder(arguments.run);
  OutputGuard().uses_run(arguments.run).check(arguments.output);
  if (arguments.format == "mallet-state") {
    export_mallet_state(folder, arguments);
  } else if (arguments.format == "mallet-topic-keys") {
    write_mallet_topic_keys(open_model(arguments.run), arguments.output);
  } else if (arguments.format == "mallet-word-topic-counts") {
    write_mallet_word_topic_counts(open_model(arguments.run), arguments.output);
  } else if (arguments.format == "h5ad") {
    write_h5ad(load_model(open_model(arguments.run)), folder, threads_alone({}), arguments.output);
  } else {
    const Model model = load_model(open_model(arguments.run));
    const auto write = arguments.format == "npz" ? write_npz : write_mallet_document_topics;
    write(model, RunDocuments(folder), threads_alone({}), arguments.output);
  }
}

}  // namespace

Command export_command() {
  auto arguments = std::make_shared<ExportArguments>();
  return {.name = "export",
          .summary = "Write a run in another tool's format",
          .example = "lyre export runs/kos --format mallet-state --output state.gz",
          .arguments = {{.name = "RUN", .value = &arguments->run, .help = "A run's folder", .required = true},
                        {.name = "--format",
                         .value = &arguments->format,
                         .help = "What to write",
                         .required = true,
                         .choices = {"mallet-state", "mallet-topic-keys", "mallet-doc-topics",
                                     "mallet-word-topic-counts", "npz", "h5ad"}},
                        {.name = "--output",
                         .value = &arguments->output,
                         .help = "The file to write; a name ending in .gz is compressed",
                         .required = true},
                        {.name = "--keep-word-ids",
                         .value = &arguments->keep_word_ids,
                         .help = "Number words as the model does, not by first appearance as MALLET does"}},
          .run = [arguments](Communicator& world) {
            on_root(world, [&] { export_run(*arguments); });
            return kExitDone;
          }};
}

}  // namespace lyre
