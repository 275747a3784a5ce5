#include "analysis/new_documents.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "inference/inference.hpp"
#include "store/run_folder.hpp"
#include "store/topic_tables.hpp"

namespace lyre {

Config settings_of_run(const std::filesystem::path& run) {
  const std::filesystem::path file = RunFolder(run).config();
  return name_is_taken(file) ? load_config(file, {}) : Config();
}

Config settings_for_file(Config run, const std::filesystem::path& path,
                         std::span<const std::string> overrides, Progress& progress) {
  constexpr auto kKeysThatApply = std::to_array<std::string_view>(
      {"corpus.format", "corpus.vocabulary", "corpus.encoding", "corpus.first_id", "corpus.orientation",
       "corpus.round_counts", "corpus.delimiter", "corpus.text_column", "corpus.id_column", "train.threads"});
  run.corpus = options_for_other_file(run.corpus, path);
  run.train.threads.reset();  // That was a choice for another job, perhaps on another machine.
  Config settings = with_overrides(std::move(run), overrides);
  settings.corpus.path = path;
  settings.corpus.metadata_columns.clear();
  for (const std::string& setting : overrides) {
    const std::string key = setting.substr(0, setting.find('='));
    if (std::ranges::count(kKeysThatApply, key) != 0) continue;
    progress.warn(key + " has no effect here: the model and its preparation of text are fixed");
  }
  return settings;
}

void KnownTokens::sift(Shard& shard, const Model& model) {
  unknown_tokens += drop_unseen_words(shard, model.frequencies);
  tokens += shard.tokens();
  documents += shard.documents();
  for (std::size_t document = 0; document < shard.documents(); ++document) {
    if (shard.length(document) == 0) ++empty_documents;
  }
}

KnownTokens stream_known_words(const Model& model, const CorpusOptions& file, int threads, Progress& progress,
                               const std::function<void(const Shard&, const StringTable&)>& consume) {
  KnownTokens known;
  const Corpus whole = stream_corpus_against(file, model.vocabulary, preparation_from_json(model.preparation),
                                             threads, [&](const Corpus& part) {
                                               Shard shard = part.shard;
                                               known.sift(shard, model);
                                               consume(shard, part.document_ids);
                                             });
  for (const std::string& note : whole.notes) progress.note(note);
  known.unknown_tokens += whole.unknown_tokens;
  if (known.unknown_tokens > known.tokens) {
    progress.warn(file.path.string() + ": most of its tokens are unknown to the model");
  }
  return known;
}

KnownTokens infer_file(const Model& model, const CorpusOptions& file, const std::filesystem::path& output,
                       int threads, Progress& progress) {
  constexpr std::size_t kBytesInPiece = std::size_t{1} << 20U;
  TextFile table_file(output);
  DocumentTopicTable table(model.weights.priors());
  std::string text = table.header();
  const KnownTokens known =
      stream_known_words(model, file, threads, progress, [&](const Shard& shard, const StringTable& ids) {
        infer_topics(model.weights, {&shard}, threads,
                     [&](std::size_t document, std::span<const float> tokens) {
                       table.append_row(text, ids[document], shard.length(document), tokens);
                       if (text.size() < kBytesInPiece) return;
                       table_file.write(text);
                       text.clear();
                     });
      });
  table_file.write(text);
  table_file.commit();
  return known;
}

}  // namespace lyre
