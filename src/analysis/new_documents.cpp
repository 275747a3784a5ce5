#include "analysis/new_documents.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "corpus/detect/columns.hpp"
#include "run/joined_text.hpp"
#include "store/plain_text.hpp"
#include "store/run_folder.hpp"
#include "store/topic_tables.hpp"
#include "train/held_out_set.hpp"

namespace lyre {
namespace {

constexpr std::string_view kNoCovariates = "model.covariates=none";

void note_reading(const Corpus& whole, const CorpusOptions& file, KnownTokens& known, Progress& progress) {
  for (const std::string& note : whole.notes) progress.note(note);
  known.unknown_tokens += whole.unknown_tokens;
  if (known.unknown_tokens > known.tokens) {
    progress.warn(file.path.string() + ": most of its tokens are unknown to the model");
  }
  if (known.incomplete_documents > 0) {
    progress.warn(fmt::format("documents with no known value of a covariate, which get a middling one: {}",
                              known.incomplete_documents));
  }
}

bool reads_covariates(const CorpusOptions& file, const Model& model) {
  return !model.design.empty() && std::ranges::all_of(model.design.columns(), [&](const std::string& name) {
    return std::ranges::count(file.metadata_columns, name) != 0;
  });
}

/// The reader blames the key that asked for a column, which here the user never set.
Corpus explaining_covariates(const CorpusOptions& file, const Model& model,
                             const std::function<Corpus()>& read) {
  try {
    return read();
  } catch (const InputError& error) {
    if (!reads_covariates(file, model) ||
        std::string_view(error.what()).find("corpus.metadata_columns") == std::string_view::npos)
      throw;
    throw InputError(fmt::format(
        "{}\nThe model's prior follows '{}'. With model.covariates=none, every document gets the mean prior.",
        error.what(), fmt::join(model.design.columns(), "', '")));
  }
}

/// An imported corpus brings its own columns, whichever were asked for.
std::vector<std::size_t> places_of_columns(std::span<const std::string> wanted,
                                           const std::vector<std::string>& names, const CorpusOptions& file) {
  std::vector<std::size_t> places;
  for (const std::string& name : wanted) {
    places.push_back(std::ranges::find(names, corpus::column_key(name), corpus::column_key) - names.begin());
    if (places.back() < names.size()) continue;
    throw InputError(fmt::format("{}: was imported without the column '{}' (corpus.metadata_columns)",
                                 file.path.string(), name));
  }
  return places;
}

/// Adds a cell to the last row of a table.
void extend_row(std::string& rows, std::string_view cell) {
  rows.back() = '\t';
  append_cell(rows, cell);
  rows += '\n';
}

}  // namespace

Config settings_of_run(const std::filesystem::path& run) {
  const std::filesystem::path file = RunFolder(run).config();
  return name_is_taken(file) ? load_config(file, {}) : Config();
}

Config settings_for_file(Config run, const std::filesystem::path& path,
                         std::span<const std::string> overrides, Progress& progress) {
  constexpr auto kKeysThatApply = std::to_array<std::string_view>(
      {"corpus.format",      "corpus.vocabulary",    "corpus.encoding",    "corpus.first_id",
       "corpus.orientation", "corpus.round_counts",  "corpus.delimiter",   "corpus.quotes",
       "corpus.header",      "corpus.skip_rows",     "corpus.sheet",       "corpus.layer",
       "corpus.genome",      "corpus.feature_types", "corpus.word_column", "corpus.text_column",
       "corpus.id_column",   "train.threads",        "train.device",       "train.device_memory"});
  run.corpus = options_for_other_file(run.corpus, path);
  // Those were choices for another job, perhaps on another machine.
  run.train.threads.reset();
  run.train.device = DeviceChoice::kAuto;
  run.train.device_memory.reset();
  Config settings = with_overrides(std::move(run), overrides);
  settings.corpus.path = path;
  settings.corpus.metadata_columns.clear();
  settings.corpus.chunk_words.reset();
  for (const std::string& setting : overrides) {
    const std::string key = setting.substr(0, setting.find('='));
    if (std::ranges::count(kKeysThatApply, key) != 0 || setting == kNoCovariates) continue;
    progress.warn(key + " has no effect here: the model and its preparation of text are fixed");
  }
  return settings;
}

CorpusOptions with_covariates(CorpusOptions file, const Model& model,
                              std::span<const std::string> overrides) {
  if (std::ranges::count(overrides, kNoCovariates) != 0) return file;
  for (std::string& name : model.design.columns()) {
    if (std::ranges::count(file.metadata_columns, name) == 0)
      file.metadata_columns.push_back(std::move(name));
  }
  return file;
}

void KnownTokens::sift(Shard& shard, const Model& model) {
  unknown_tokens += drop_unseen_words(shard, model.frequencies);
  count(shard);
}

void KnownTokens::count(const Shard& shard) {
  tokens += shard.tokens();
  documents += shard.documents();
  for (std::size_t document = 0; document < shard.documents(); ++document) {
    if (shard.length(document) == 0) ++empty_documents;
  }
}

void KnownTokens::add_up(Communicator& world) {
  for (std::uint64_t* sum : {&documents, &empty_documents, &tokens, &unknown_tokens, &incomplete_documents})
    *sum = world.allreduced(*sum);
}

InferenceOptions inference_options(Communicator& world, const Config& settings) {
  return {.threads = choose_threads(world, settings.train.threads),
          .device = settings.train.device,
          .device_memory = settings.train.device_memory,
          .local_rank = world.local_rank()};
}

InferenceOptions as_in_training(InferenceOptions options, const Model& model) {
  options.samples = infers_by_sampling(*model.type, preparation_from_json(model.preparation));
  return options;
}

KnownTokens stream_known_words(const Model& model, const CorpusOptions& file, int threads, Progress& progress,
                               const std::function<void(const Shard&, const StringTable&)>& consume,
                               const PartVisitor& preview) {
  KnownTokens known;
  const bool knows_all = std::ranges::count(model.frequencies, 0U) == 0;
  const bool has_covariates = reads_covariates(file, model);
  const auto pass_on = [&](const Corpus& part) {
    if (preview) preview(part);
    if (knows_all && !has_covariates) {
      known.count(part.shard);
      consume(part.shard, part.document_ids);
      return;
    }
    Shard shard = part.shard;
    if (has_covariates)
      shard.features = model.design.encode(part.metadata_names, part.metadata, known.incomplete_documents);
    known.sift(shard, model);
    consume(shard, part.document_ids);
  };
  const Corpus whole = explaining_covariates(file, model, [&] {
    return stream_corpus_against(file, model.vocabulary, preparation_from_json(model.preparation), threads,
                                 pass_on);
  });
  note_reading(whole, file, known, progress);
  return known;
}

KnownTokens share_known_words(Communicator& world, const Model& model, const CorpusOptions& file, int threads,
                              Progress& progress,
                              const std::function<void(const Shard&, const StringTable&)>& consume,
                              const PartVisitor& preview) {
  std::error_code ignored;
  const bool can_open = file.path != "-" && (std::filesystem::is_regular_file(file.path, ignored) ||
                                             std::filesystem::is_directory(file.path, ignored));
  KnownTokens known;
  if (world.size() == 1 || world.allreduced<std::int64_t>(can_open ? 1 : 0, Reduction::kMin) == 0) {
    world.agree([&] {
      if (world.is_root()) known = stream_known_words(model, file, threads, progress, consume, preview);
    });
    known.add_up(world);
    return known;
  }
  Preparation preparation;
  world.agree([&] { preparation = preparation_from_json(model.preparation); });
  Corpus own = explaining_covariates(
      file, model, [&] { return load_corpus_against(world, file, model.vocabulary, preparation, threads); });
  world.agree([&] {
    if (reads_covariates(file, model))
      own.shard.features = model.design.encode(own.metadata_names, own.metadata, known.incomplete_documents);
    if (preview) preview(own);
    known.sift(own.shard, model);
    consume(own.shard, own.document_ids);
  });
  known.add_up(world);
  note_reading(own, file, known, progress);
  return known;
}

KnownTokens infer_file(Communicator& world, const Model& model, const Config& settings,
                       std::span<const std::string> columns, const std::filesystem::path& output,
                       Progress& progress) {
  const InferenceOptions options = inference_options(world, settings);
  const std::size_t topics = model.weights.topics();
  std::vector<DocumentTopicTable> tables(options.threads, DocumentTopicTable(model.weights.priors()));
  JoinedText file(world, output);
  std::optional<Inference> inference;
  const Corpus* part = nullptr;
  std::vector<std::size_t> places;
  const auto find_columns = [&](const Corpus& read) {
    part = &read;
    places = places_of_columns(columns, read.metadata_names, settings.corpus);
  };
  const auto write_rows = [&](const Shard& shard, const StringTable& ids) {
    // By now a GPU has had time to start.
    if (!inference) inference.emplace(model.weights, as_in_training(options, model));
    inference->visit_pieces({&shard}, [&](DocumentRange piece, std::span<const float> tokens) {
      const auto append_row = [&](std::string& text, std::size_t document, int thread) {
        tables[thread].use_features(shard.features, document);
        tables[thread].append_row(text, ids[document], shard.length(document),
                                  tokens.subspan((document - piece.first) * topics, topics));
        const std::size_t first = document * part->metadata_names.size();
        for (const std::size_t place : places) extend_row(text, part->metadata[first + place]);
      };
      format_rows(options.threads, piece.first, piece.end, append_row,
                  [&](std::string_view text) { file.write(text); });
    });
  };
  world.agree([&] {
    std::string header = tables[0].header();
    for (const std::string& name : columns) extend_row(header, name);
    if (world.is_root()) file.write(header);
  });
  const KnownTokens known =
      share_known_words(world, model, settings.corpus, options.threads, progress, write_rows, find_columns);
  file.join();
  inference.reset();
  file.commit();
  return known;
}

}  // namespace lyre
