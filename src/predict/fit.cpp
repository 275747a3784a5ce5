#include "predict/fit.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/new_documents.hpp"
#include "corpus/detect/columns.hpp"
#include "corpus/io/scan.hpp"
#include "corpus/shard/locate.hpp"
#include "predict/device_placement.hpp"
#include "predict/regression.hpp"

namespace lyre::predict {
namespace {

/// The rows that have a target. The target is the whole table's; the documents are this rank's.
struct Examples {
  Target target;
  Folds folds;
  Shard shard;
  std::size_t first = 0;  ///< The shard's place among the target's rows.

  template <typename Value>
  [[nodiscard]] std::span<const Value> own(const std::vector<Value>& all) const {
    return std::span(all).subspan(first, shard.documents());
  }
};

Corpus load_table(Communicator& world, const Model& model, const CorpusOptions& table, int threads) {
  try {
    return load_corpus_against(world, table, model.vocabulary, preparation_from_json(model.preparation),
                               threads);
  } catch (const InputError& error) {
    // These are read as metadata, which is not what the user called them.
    throw InputError(
        corpus::replaced(error.what(), "corpus.metadata_columns",
                         table.metadata_columns.size() == 1 ? "--target" : "--target or --group"));
  }
}

/// An imported corpus brings all its columns.
StringTable column_cells(const Corpus& table, const std::string& name, std::string_view flag) {
  const std::vector<std::string>& names = table.metadata_names;
  const auto found = std::ranges::find(names, corpus::column_key(name), corpus::column_key);
  if (found == names.end()) {
    throw TargetError(fmt::format("there is no column {} ({}); import it with corpus.metadata_columns",
                                  corpus::shown(name), flag));
  }
  StringTable cells;
  for (std::size_t at = found - names.begin(); at < table.metadata.size(); at += names.size()) {
    cells.push_back(table.metadata[at]);
  }
  return cells;
}

StringTable target_cells(const Corpus& table, const std::string& name) {
  if (std::ranges::count(table.text_columns, corpus::column_key(name), corpus::column_key) > 0) {
    throw TargetError(
        fmt::format("the column {} is both the target and the text; set corpus.text_column to another",
                    corpus::shown(name)));
  }
  return column_cells(table, name, "--target");
}

bool groups_by_id(const FitOptions& options) { return corpus::column_key(options.group) == "id"; }

StringTable group_cells(const Corpus& table, const FitOptions& options) {
  if (options.group.empty()) return {};
  if (!groups_by_id(options)) return column_cells(table, options.group, "--group");
  // corpus.chunk_words names the parts of a text ID#1, ID#2 and so on.
  StringTable texts;
  for (std::size_t row = 0; row < table.document_ids.size(); ++row) {
    const std::string_view id = table.document_ids[row];
    const std::size_t mark = id.rfind('#');
    texts.push_back(corpus::whole_number(id.substr(mark + 1)) ? id.substr(0, mark) : id);
  }
  return texts;
}

/// Their target and folds.
Examples agreed_examples(Communicator& world, const Corpus& table, const CorpusOptions& file,
                         const FitOptions& options) {
  const auto agree_with_place = [&](const auto& step) {
    world.agree([&] {
      try {
        step();
      } catch (const TargetError& error) {
        // Every rank meets the same fault, and the first one's message is the one that is said.
        if (error.row && world.is_root())
          throw error_in_document(file, table.preparation, *error.row, error.what());
        throw InputError(fmt::format("{}: {}", file.path.string(), error.what()));
      }
    });
  };
  StringTable cells;
  StringTable groups;
  agree_with_place([&] {
    cells = target_cells(table, options.target.column);
    groups = group_cells(table, options);
  });
  cells = gather_strings(world, cells);
  groups = gather_strings(world, groups);
  Examples examples;
  agree_with_place([&] {
    examples.target = read_target(cells, options.target);
    examples.folds = deal_folds(examples.target, options.folds, groups);
  });
  return examples;
}

void check_known_words(Communicator& world, const KnownTokens& known, const std::string& file,
                       Progress& progress) {
  const std::uint64_t tokens = world.allreduced(known.tokens);
  world.agree([&] {
    if (tokens > 0) return;
    throw InputError(file + ": no row with a target has a word that the model knows; see corpus.text_column");
  });
  if (world.allreduced(known.unknown_tokens) > tokens) {
    progress.warn(file + ": most of its tokens are unknown to the model");
  }
  if (const std::uint64_t empty = world.allreduced(known.empty_documents); empty > 0) {
    progress.note(fmt::format("Kept {} with no known word", corpus::counted(empty, "row")));
  }
}

Examples read_examples(Communicator& world, const Model& model, CorpusOptions file, const FitOptions& options,
                       int threads, Progress& progress) {
  file.metadata_columns = {options.target.column};
  if (!options.group.empty() && !groups_by_id(options)) file.metadata_columns.push_back(options.group);
  const Corpus table = load_table(world, model, file, threads);
  for (const std::string& note : table.notes) progress.note(note);
  Examples examples = agreed_examples(world, table, file, options);
  for (const std::string& note : examples.target.notes) progress.note(note);
  for (const std::string& warning : examples.target.warnings) progress.warn(warning);

  const std::vector<std::size_t>& rows = examples.target.rows;
  const Shard& read = table.shard;
  examples.first = std::ranges::lower_bound(rows, read.first_document) - rows.begin();
  for (const std::size_t row : std::span(rows).subspan(examples.first)) {
    if (row >= read.first_document + read.documents()) break;
    const NarrowSpan words = read.document(row - read.first_document);
    examples.shard.words.append(words);
    examples.shard.end_document();
  }
  KnownTokens known{.unknown_tokens = world.is_root() ? table.unknown_tokens : 0};
  known.sift(examples.shard, model);
  check_known_words(world, known, file.path.string(), progress);
  return examples;
}

void fit_label(Communicator& world, const Model& model, const Examples& examples, const FitOptions& options,
               DevicePlacement& placement, Progress& progress, Predictor& predictor) {
  const Target& target = examples.target;
  predictor.labels = target.names;
  predictor.features.topics = options.from_topics ? model.weights.topics() : 0;
  if (options.from_words) {
    std::vector<std::uint64_t> frequencies = document_frequencies(examples.shard, model.vocabulary.size());
    world.allreduce(frequencies);
    predictor.features.rarities = word_rarities(frequencies, target.rows.size());
  }
  const auto features = [&] {
    SparseMatrix matrix;
    world.agree([&] {
      Inference inference(model.weights, as_in_training(placement.for_inference(), model));
      matrix = predictor.features.of(inference, examples.shard);
    });
    return matrix;
  };
  const std::unique_ptr<Products> products = placement.place(features(), vectors_for(target.names.size()));
  const LabelledRows rows{.label_count = target.names.size(),
                          .labels = examples.own(target.labels),
                          .fold_count = examples.folds.count,
                          .folds = examples.own(examples.folds.of_row)};
  ClassifierFit fit =
      fit_classifier(world, *products, rows, options.classifier, placement.threads(), progress);
  predictor.classifier = std::move(fit.classifier);
  predictor.loss = options.classifier.loss;
  predictor.lambda = fit.lambda;
  predictor.objective = fit.objective;
  predictor.score = fit.accuracy;
  std::vector<double> sizes(target.names.size());
  for (const std::int32_t label : target.labels) ++sizes[label];
  predictor.baseline_score = std::ranges::max(sizes) / static_cast<double>(target.rows.size());
}

void fit_number(Communicator& world, const Model& model, const Examples& examples, const FitOptions& options,
                DevicePlacement& placement, Progress& progress, Predictor& predictor) {
  world.agree([&] {
    const std::string column = corpus::shown(options.target.column);
    if (options.from_words) {
      throw InputError(column +
                       " holds numbers, which are predicted from topics alone; leave out --features, "
                       "or set --kind label");
    }
    if (model.weights.topics() > kMostTopicsForNumber) {
      throw InputError(fmt::format("{} holds numbers, which are predicted from at most {} topics, not {}",
                                   column, kMostTopicsForNumber, model.weights.topics()));
    }
  });
  if (options.classifier != ClassifierOptions()) {
    progress.warn("--loss, --lambda and --tolerance have no effect on a number");
  }
  std::vector<float> proportions;
  proportions.reserve(examples.shard.documents() * model.weights.topics());
  world.agree([&] {
    Inference inference(model.weights, as_in_training(placement.for_inference(), model));
    visit_proportions(inference, examples.shard, [&](std::size_t /*row*/, std::span<const float> row) {
      proportions.insert(proportions.end(), row.begin(), row.end());
    });
  });
  const NumberedRows rows{.width = model.weights.topics(),
                          .features = proportions,
                          .targets = examples.own(examples.target.numbers),
                          .fold_count = examples.folds.count,
                          .folds = examples.own(examples.folds.of_row)};
  RegressionFit fit =
      fit_regression(world, rows, placement.threads(), [&] { return placement.factor_source(); });
  predictor.regression = std::move(fit.regression);
  predictor.score = fit.error;
  predictor.baseline_score = fit.baseline_error;
}

}  // namespace

Predictor fit_predictor(Communicator& world, const Model& model, const Config& settings,
                        const FitOptions& options, Progress& progress) {
  DevicePlacement placement(world, settings.train, progress);
  const Examples examples =
      read_examples(world, model, settings.corpus, options, placement.threads(), progress);
  Predictor predictor;
  predictor.target = options.target.column;
  predictor.kind = examples.target.kind;
  predictor.table = settings.corpus;
  predictor.rows = examples.target.rows.size();
  predictor.folds = examples.folds.count;
  const auto fit = predictor.kind == TargetKind::kLabel ? fit_label : fit_number;
  fit(world, model, examples, options, placement, progress, predictor);
  return predictor;
}

}  // namespace lyre::predict
