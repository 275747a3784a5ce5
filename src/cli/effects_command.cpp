#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "analysis/topic_names.hpp"
#include "cli/commands.hpp"
#include "cli/helpers.hpp"
#include "effects/effects.hpp"
#include "run/progress.hpp"

namespace lyre {
namespace {

struct EffectsArguments {
  std::filesystem::path run;
  std::vector<std::string> by;
  EffectsOptions options;
  bool shares = false;
};

void print_effects(const EffectsArguments& arguments) {
  const RunFolder folder(arguments.run);
  folder.require_run();
  const ModelFile file = open_model(arguments.run);
  if (!name_is_taken(folder.document_metadata())) {
    throw InputError(
        fmt::format("{}: has no metadata; `lyre train {} corpus.metadata_columns=NAME,NAME` adds it, without "
                    "training again",
                    arguments.run.string(), folder.config().string()));
  }
  const std::vector<MetadataColumn> metadata =
      read_metadata(folder.document_metadata(), file.summary().documents);
  const std::vector<std::string> names = read_topic_names(arguments.run, file.summary().priors.topics());
  std::vector<std::string> columns(metadata.size());
  std::ranges::transform(metadata, columns.begin(), &MetadataColumn::name);

  EffectsOptions options = arguments.options;
  options.by = read_terms(arguments.by, columns);
  options.threads = threads_alone({});
  try {
    check_effects(metadata, options);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", folder.document_metadata().string(), error.what()));
  }
  const Effects effects =
      estimate_effects(shares_of_run(folder, load_model(file), options.threads), metadata, options);
  Progress progress(true);
  for (const std::string& warning : effects.warnings) progress.warn(warning);
  progress.note(fmt::format("estimated from {} documents{}", effects.documents,
                            effects.clusters > 0 ? fmt::format(" in {} clusters", effects.clusters) : ""));
  print_result(arguments.shares ? curve_table(effects, names) : coefficient_table(effects, names));
}

}  // namespace

Command effects_command() {
  auto arguments = std::make_shared<EffectsArguments>();
  return {
      .name = "effects",
      .summary = "Estimate how topics differ between groups and over time",
      .example = "lyre effects runs/blogs --by 'rating,s(day)' --cluster blog",
      .arguments =
          {{"RUN", &arguments->run, "A run's folder", true},
           {"--by", &arguments->by,
            "Metadata columns, with commas between. s(x) is a smooth trend, factor(x) takes numbers as "
            "categories, and dmy(x) or mdy(x) says how dates are written",
            true},
           {"--cluster", &arguments->options.cluster,
            "A column, such as the author, whose documents are alike"},
           {"--baseline", &arguments->options.baselines,
            "COLUMN=level: the level to compare the others with"},
           {"--shares", &arguments->shares, "Print the expected shares at each level or point, for a plot"}},
      .run = [arguments](Communicator& world) {
        on_root(world, [&] { print_effects(*arguments); });
        return kExitDone;
      }};
}

}  // namespace lyre
