#include "mallet/outputs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "inference/model.hpp"
#include "mallet/diagnostics.hpp"
#include "mallet/document_topics.hpp"
#include "mallet/state_file.hpp"
#include "models/lda/lda.hpp"
#include "run/joined_text.hpp"
#include "store/mallet_tables.hpp"
#include "store/plain_text.hpp"

namespace lyre::mallet {
namespace {

void write_trained_documents(Communicator& world, const Flags& flags, const Corpus& corpus,
                             const ChainState& state, int threads) {
  const DocumentRows rows(flags);
  JoinedText file(world, flags.text("output-doc-topics"));
  world.agree([&] {
    if (world.is_root() && rows.has_pairs()) file.write(DocumentRows::kHeader);
    const auto append_row = [&](std::string& text, std::size_t document, int /*thread*/) {
      std::vector<float> tokens(state.priors.topics());
      state.documents->count_tokens(corpus.shard, document, tokens);
      rows.append(text, corpus.shard.first_document + document, corpus.document_ids[document], tokens,
                  state.priors);
    };
    format_rows(threads, 0, corpus.shard.documents(), append_row,
                [&](std::string_view text) { file.write(text); });
  });
  file.join();
  file.commit();
}

/// A line for every topic and word, with its count plus beta.
void write_topic_word_weights(const Model& model, const std::filesystem::path& output, int threads) {
  const double beta = model.weights.priors().beta;
  const std::string unseen = fmt::format("\t{}\n", beta);
  TextFile file(output);
  const std::vector<WordList> topics = words_by_topic(model.weights, SIZE_MAX, threads);
  for (std::size_t topic = 0; topic < topics.size(); ++topic) {
    std::vector<float> counts(model.vocabulary.size());
    for (const auto& [word, count] : topics[topic]) counts[word] = count;
    const std::string start = fmt::format("{}\t", topic);
    const auto append_row = [&](std::string& text, std::size_t word, int /*thread*/) {
      append_word(text += start, model.vocabulary[word]);
      text += counts[word] == 0 ? unseen : fmt::format("\t{}\n", counts[word] + beta);
    };
    format_rows(threads, 0, counts.size(), append_row, [&](std::string_view text) { file.write(text); });
  }
  file.commit();
}

}  // namespace

void write_outputs(Communicator& world, const Flags& flags, const Corpus& corpus, const ChainState& state,
                   std::string model, int threads) {
  if (world.size() > 1) {
    Bytes message = to_bytes<char>(model);
    world.broadcast(message);
    model.assign(reinterpret_cast<const char*>(message.data()), message.size());
  }
  const auto bytes = std::make_shared<const std::string>(std::move(model));
  const ModelFile file = ModelFile::from_bytes(bytes);
  const std::size_t top_words = flags.whole("num-top-words", 1, kMostTopWords);
  const auto write = [&](std::string_view flag, const auto& writer) {
    world.agree([&] {
      if (world.is_root() && flags.has(flag)) writer(flags.text(flag));
    });
  };
  for (const std::string_view flag : {"output-model", "inferencer-filename", "evaluator-filename"}) {
    write(flag, [&](const std::string& path) { write_whole_file(path, *bytes); });
  }
  write("output-topic-keys",
        [&](const std::string& path) { write_mallet_topic_keys(file, path, top_words); });
  write("word-topic-counts-file",
        [&](const std::string& path) { write_mallet_word_topic_counts(file, path); });
  write("topic-word-weights-file",
        [&](const std::string& path) { write_topic_word_weights(load_model(file), path, threads); });
  if (flags.has("output-doc-topics")) write_trained_documents(world, flags, corpus, state, threads);
  if (flags.has("output-state")) {
    write_state(world, flags.text("output-state"), corpus.shard, file.vocabulary(), state, threads);
  }
  if (!flags.has("diagnostics-file")) return;
  const std::string xml =
      diagnostics_xml(world, load_model(file), corpus.shard, assignments_of(state), top_words);
  write("diagnostics-file", [&](const std::string& path) { write_whole_file(path, xml); });
}

}  // namespace lyre::mallet
