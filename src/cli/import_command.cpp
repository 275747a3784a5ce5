#include <fmt/format.h>

#include <memory>
#include <optional>

#include "cli/commands.hpp"
#include "cli/helpers.hpp"
#include "run/output_guard.hpp"
#include "store/file.hpp"
#include "train/trainer.hpp"

namespace lyre {
namespace {

struct ImportArguments {
  std::vector<std::string> settings;
  std::filesystem::path output;
  bool overwrite = false;
};

int run_import(Communicator& world, const ImportArguments& arguments) {
  const Config config = agreed_config(world, arguments.settings);
  on_root(world, [&] {
    require_setting(config.corpus.path, "corpus.path");
    OutputGuard().reads(config).check(arguments.output);
    std::error_code ignored;
    if (!arguments.overwrite && std::filesystem::is_regular_file(arguments.output, ignored) &&
        std::filesystem::file_size(arguments.output, ignored) != 0) {
      throw InputError(arguments.output.string() + " exists; choose another --output, or add --overwrite");
    }
  });
  const Corpus corpus = load_corpus(world, config.corpus, choose_threads(world, config.train.threads));
  for (const std::string& note : corpus.notes) say(world, note);

  std::optional<TextFile> file;
  on_root(world, [&] { file.emplace(arguments.output); });
  save_corpus(world, corpus, [&](std::string_view bytes) { file->write(bytes); });
  on_root(world, [&] { file->commit(); });
  say(world, fmt::format("saved {} documents, {} words and {} tokens in {}", corpus.documents,
                         corpus.vocabulary.size(), corpus.tokens, arguments.output.string()));
  return kExitDone;
}

}  // namespace

Command import_command() {
  auto state = std::make_shared<ImportArguments>();
  return {.name = "import",
          .summary = "Save a prepared corpus that corpus.path loads at once",
          .example = "lyre import corpus.path=posts.csv corpus.find_phrases=true --output posts.lyre",
          .arguments = {{"SETTINGS", &state->settings,
                         "[CONFIG.yaml] [key=value ...]; each key=value overrides the file"},
                        {"--output", &state->output, "The file to write", true},
                        {"--overwrite", &state->overwrite, "Replace that file if it exists"}},
          .run = [state](Communicator& world) { return run_import(world, *state); }};
}

}  // namespace lyre
