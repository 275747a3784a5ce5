#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <optional>

#include "cli/commands.hpp"
#include "cli/helpers.hpp"
#include "predict/fit.hpp"
#include "predict/tables.hpp"
#include "run/output_guard.hpp"

namespace lyre {
namespace {

struct PredictArguments {
  std::filesystem::path source;  ///< A run to fit, or a predictor to apply.
  std::filesystem::path table;
  std::vector<std::string> overrides;
  std::filesystem::path output;

  std::string target;
  std::string kind = "auto";
  std::string features = "topics";
  std::string loss = "logistic";
  double lambda = 0;
  double tolerance = predict::ClassifierOptions().tolerance;
  std::uint64_t folds = predict::FitOptions().folds;
  std::string group;
  std::string decimal = "auto";
  std::vector<std::string> missing;
};

predict::FitOptions fit_options(const PredictArguments& given) {
  const auto require = [](bool holds, std::string_view rule) {
    if (!holds) throw InputError(std::string(rule));
  };
  require(!given.target.empty(), "--target must name a column");
  require(given.folds >= 2 && given.folds <= predict::kMostFolds,
          fmt::format("--folds must be from 2 to {}", predict::kMostFolds));
  require(given.lambda == 0 || (given.lambda >= 1e-12 && given.lambda <= 1e3),
          "--lambda must be from 1e-12 to 1000, or 0");
  require(given.tolerance >= 1e-5 && given.tolerance <= 1, "--tolerance must be from 0.00001 to 1");

  predict::FitOptions options{.target = {.column = given.target},
                              .folds = given.folds,
                              .group = given.group,
                              .from_topics = given.features != "words",
                              .from_words = given.features != "topics"};
  if (given.kind != "auto") {
    options.target.kind = given.kind == "label" ? predict::TargetKind::kLabel : predict::TargetKind::kNumber;
  }
  if (given.decimal != "auto") options.target.decimal_mark = given.decimal == "point" ? '.' : ',';
  if (!given.missing.empty()) options.target.missing = given.missing;
  if (given.loss == "hinge") options.classifier.loss = predict::Loss::kHinge;
  if (given.lambda > 0) options.classifier.lambda = given.lambda;
  options.classifier.tolerance = given.tolerance;
  return options;
}

/// Also checks that the output replaces no input.
Config settings_for_table(const Config& first, const PredictArguments& given,
                          std::span<const std::string> overrides, Progress& progress) {
  Config settings = settings_for_file(first, given.table, overrides, progress);
  OutputGuard().uses_run(given.source).reads(settings).check(given.output);
  return settings;
}

void run_fit(Communicator& world, const PredictArguments& given) {
  Progress progress(world.is_root());
  predict::FitOptions options;
  Config settings;
  std::optional<Model> model;
  std::optional<predict::PredictorWriter> writer;
  world.agree([&] {
    options = fit_options(given);
    const ModelFile file = open_model(given.source);
    // Unlike other work on a finished model, this has a use for train.device.
    std::vector<std::string> overrides = given.overrides;
    std::erase_if(overrides, [](const std::string& setting) { return setting.starts_with("train.device="); });
    settings = settings_for_table(settings_of_run(given.source), given, overrides, progress);
    settings.train.device = with_overrides(Config(), given.overrides).train.device;
    model = load_model(file);
    if (world.is_root()) writer.emplace(given.output, file);
  });
  const predict::Predictor predictor = predict::fit_predictor(world, *model, settings, options, progress);
  on_root(world, [&] {
    writer->commit(predictor);
    print_result(predict::fit_summary(*model, predictor));
  });
}

void run_apply(const PredictArguments& given) {
  Progress progress(true);
  const auto [model, predictor] = predict::load_predictor(given.source);
  Config fitted;
  fitted.corpus = predictor.table;
  const Config settings = settings_for_table(fitted, given, given.overrides, progress);
  const KnownTokens known = predict::write_predictions(
      model, predictor, settings.corpus, given.output,
      {.threads = threads_alone(settings.train.threads), .device = settings.train.device}, progress);
  progress.note(fmt::format("predicted {} for {} documents", predictor.target, known.documents));
  if (predictor.kind == predict::TargetKind::kNumber) {
    progress.note("error_bar is one standard deviation: 9 values in 10 should be within 1.645 of them");
  }
  if (known.empty_documents == 0) return;
  progress.note(
      fmt::format("documents with no known word, which all get one prediction: {}", known.empty_documents));
}

Command fit_command() {
  auto given = std::make_shared<PredictArguments>();
  return {
      .name = "fit",
      .summary = "Learn to predict a column of a table, and say how well that works",
      .example = "lyre predict fit runs/news articles.csv --target section --output section.lyre",
      .arguments =
          {{"RUN", &given->source, "A run's folder, or its model file", true},
           {"TABLE", &given->table, "Documents with the target: CSV, JSON Lines, or a format with labels",
            true},
           {"SETTINGS", &given->overrides,
            "key=value: corpus keys that describe the table, train.threads and train.device"},
           {"--target", &given->target, "The column to predict", true},
           {"--output", &given->output, "The predictor to write", true},
           {"--kind",
            &given->kind,
            "auto: a number if the column has three or more",
            false,
            {"auto", "label", "number"}},
           {"--features",
            &given->features,
            "What a label is predicted from",
            false,
            {"topics", "words", "both"}},
           {"--loss", &given->loss, "For a label", false, {"logistic", "hinge"}},
           {"--lambda", &given->lambda, "The penalty on a label's weights; 0 chooses by cross-validation"},
           {"--tolerance", &given->tolerance,
            "How far a label's objective may be from the least, as a share"},
           {"--folds", &given->folds, "For cross-validation"},
           {"--group", &given->group, "A column, or id: rows with the same value stay in one fold"},
           {"--decimal",
            &given->decimal,
            "The mark in the target's numbers",
            false,
            {"auto", "point", "comma"}},
           {"--missing", &given->missing,
            "A word for no value, in place of NA, N/A, #N/A, NaN and NULL; may be repeated, or be ''"}},
      .run = [given](Communicator& world) {
        run_fit(world, *given);
        return kExitDone;
      }};
}

Command apply_command() {
  auto given = std::make_shared<PredictArguments>();
  return {.name = "apply",
          .summary = "Predict that column for new documents",
          .example = "lyre predict apply section.lyre new.csv --output sections.tsv",
          .arguments = {{"PREDICTOR", &given->source, "What `lyre predict fit` wrote", true},
                        {"TABLE", &given->table, "The documents, in any format; - is standard input", true},
                        {"SETTINGS", &given->overrides,
                         "key=value: corpus keys that describe the file, and train.threads"},
                        {"--output", &given->output,
                         "The tab-separated predictions; a name ending in .gz is compressed", true}},
          .run = [given](Communicator& world) {
            on_root(world, [&] { run_apply(*given); });
            return kExitDone;
          }};
}

}  // namespace

Command predict_command() {
  const std::vector subcommands{fit_command(), apply_command()};
  return {.name = "predict",
          .summary = "Predict a label or a number from topics",
          .example = subcommands[0].example + "\n  " + subcommands[1].example,
          .arguments = {},
          .run = {},
          .subcommands = subcommands};
}

}  // namespace lyre
