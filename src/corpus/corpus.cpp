#include "corpus/corpus.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "corpus/shard/binarize.hpp"
#include "corpus/shard/raw_shard.hpp"
#include "corpus/shard/repeated_ids.hpp"
#include "corpus/shard/sharding.hpp"
#include "corpus/shard/vocabulary.hpp"
#include "corpus/shard/word_counts.hpp"
#include "corpus/shard/word_map.hpp"

namespace lyre {
namespace corpus {
namespace {

constexpr std::size_t kStreamedBlocksForEachThread = 8;

void count_words(Communicator& world, const Batches& batches, const std::string& name, int threads,
                 Corpus& corpus) {
  corpus.frequencies = count_tokens(batches, corpus.vocabulary.size(), threads);
  world.allreduce(std::span(corpus.frequencies));
  corpus.tokens = std::reduce(corpus.frequencies.begin(), corpus.frequencies.end());
  world.agree([&] {
    for (std::size_t word = 0; word < corpus.frequencies.size(); ++word) {
      if (corpus.frequencies[word] <= kMaxCount) continue;
      throw InputError(fmt::format("{}: the word {} has {}, past the limit of {}", name,
                                   shown(corpus.vocabulary[word]), counted(corpus.frequencies[word], "token"),
                                   kMaxCount));
    }
  });
}

/// The batches' words are those of corpus.vocabulary by now.
void finish_corpus(Communicator& world, Source& source, RawShard raw, int threads, Corpus& corpus) {
  corpus.documents = raw.documents;
  corpus.text_columns = source.text_columns;
  corpus.metadata_names = source.metadata_names;
  const bool has_ids =
      std::ranges::any_of(raw.batches, [](const Batch& batch) { return !batch.labels.text.empty(); });
  count_words(world, raw.batches, source.name, threads, corpus);
  distribute(world, std::move(raw.batches), source.format->matrix(), source.name, threads, corpus);
  if (source.preparation.binarize && source.format->matrix()) binarize_matrix(world, corpus);
  if (source.document_names) {
    corpus.document_ids = {};
    for (std::size_t document = 0; document < corpus.shard.documents(); ++document) {
      corpus.document_ids.push_back((*source.document_names)[corpus.shard.first_document + document]);
    }
  }
  corpus.fingerprint = fingerprint(world, corpus, threads);
  corpus.preparation = source.preparation;
  corpus.notes = source.notes;
  if (world.allreduced<std::uint64_t>(has_ids && !source.saved ? 1 : 0) != 0)
    note_repeated_ids(world, corpus, threads);
}

/// Where a fault of the whole corpus is said to be.
std::string first_line_of(const Source& source) {
  return source.options.in_memory ? "" : source.name + ":1: ";
}

void check_has_tokens(const Source& source, const Corpus& corpus) {
  if (corpus.tokens != 0) return;
  std::string message = fmt::format("{}the corpus has no tokens in its {}", first_line_of(source),
                                    counted(corpus.documents, "document"));
  // What was chosen and removed is the likely cause.
  for (const std::string& note : corpus.notes) message.append("\n  ").append(note);
  throw InputError(message);
}

void note_unknown(Corpus& corpus) {
  if (corpus.unknown_tokens == 0) return;
  corpus.notes.push_back(fmt::format("Left out {} whose words the model lacks, and kept {}",
                                     counted(corpus.unknown_tokens, "token"),
                                     counted(corpus.tokens, "token")));
}

Corpus load_against(Communicator& world, Source& source, const StringTable& vocabulary, int threads) {
  Reader reader(source, world.rank(), world.size(), threads);
  RawShard raw = read_everything(world, source, reader);
  Corpus corpus;
  corpus.vocabulary = vocabulary;
  world.agree([&] {
    corpus.unknown_tokens = WordMatcher(vocabulary, source).match(raw.batches, reader, raw.word_ids);
  });
  corpus.unknown_tokens = world.allreduced(corpus.unknown_tokens);
  finish_corpus(world, source, std::move(raw), threads, corpus);
  note_unknown(corpus);
  return corpus;
}

}  // namespace
}  // namespace corpus

Corpus load_corpus(Communicator& world, const CorpusOptions& options, int threads) {
  corpus::Source source;
  world.agree([&] { source = corpus::open_source(options, world.size(), nullptr); });
  Corpus result;
  corpus::RawShard raw;
  {
    corpus::Reader reader(source, world.rank(), world.size(), threads);
    raw = read_everything(world, source, reader);
    result.vocabulary = settle_vocabulary(world, source, reader, raw);
  }
  corpus::finish_corpus(world, source, std::move(raw), threads, result);
  world.agree([&] { corpus::check_has_tokens(source, result); });
  return result;
}

Corpus load_corpus_against(Communicator& world, const CorpusOptions& options, const StringTable& vocabulary,
                           const Preparation& preparation, int threads) {
  corpus::Source source;
  world.agree([&] { source = corpus::open_source(options, world.size(), &preparation); });
  return corpus::load_against(world, source, vocabulary, threads);
}

Corpus load_corpus_extending(Communicator& world, const CorpusOptions& options, const StringTable& vocabulary,
                             const Preparation& preparation, int threads) {
  StringTable extended = vocabulary;
  std::string place;
  {
    corpus::Source source;
    world.agree([&] {
      if (!options.in_memory && corpus::list_files(options.path).is_pipe) {
        throw InputError(options.path.string() + ": a model is continued from a file, not from a pipe");
      }
      source = corpus::open_source(options, world.size(), &preparation);
    });
    place = corpus::first_line_of(source);
    // Bare ids name no new words, unless the model's own words are such ids.
    const bool bare_ids = source.words == corpus::WordsAs::kIds && !source.vocabulary;
    if (!bare_ids || corpus::whole_number(vocabulary[0])) {
      corpus::Reader reader(source, world.rank(), world.size(), threads);
      corpus::RawShard raw = read_everything(world, source, reader);
      const StringTable found = settle_vocabulary(world, source, reader, raw);
      corpus::Dictionary known;
      for (std::size_t word = 0; word < vocabulary.size(); ++word) known.add(vocabulary[word]);
      for (std::size_t word = 0; word < found.size(); ++word) {
        if (known.find(found[word]) == corpus::kNoWord) extended.push_back(found[word]);
      }
    }
  }
  Corpus result = load_corpus_against(world, options, extended, preparation, threads);
  world.agree([&] {
    if (result.tokens == 0) throw InputError(place + "the corpus has no tokens that the model can use");
  });
  return result;
}

Corpus stream_corpus_against(const CorpusOptions& options, const StringTable& vocabulary,
                             const Preparation& preparation, int threads,
                             const std::function<void(const Corpus& part)>& consume, UnknownWords unknown) {
  Communicator alone = Communicator::alone();
  corpus::Source source = corpus::open_source(options, 1, &preparation);
  if (source.format->matrix()) {
    Corpus whole = corpus::load_against(alone, source, vocabulary, threads);
    consume(whole);
    whole.shard = {};
    whole.document_ids = {};
    return whole;
  }

  corpus::Reader reader(source, 0, 1, threads);
  corpus::WordMatcher matcher(vocabulary, source,
                              unknown == UnknownWords::kKeepPlaces ? vocabulary.size() : corpus::kNoWord);
  Corpus totals;
  totals.metadata_names = source.metadata_names;
  const std::size_t blocks = corpus::kStreamedBlocksForEachThread * reader.sinks().size();
  for (corpus::Batches batches; !(batches = reader.read(blocks)).empty();) {
    if (preparation.binarize && unknown == UnknownWords::kLeaveOut)
      corpus::binarize_records(batches, threads);
    totals.unknown_tokens +=
        matcher.match(batches, reader, source.vocabulary ? source.vocabulary->size() : reader.word_ids());
    const DocumentId first = totals.documents;
    totals.documents = corpus::number_documents(batches, first);
    Corpus part;
    part.preparation.from_text = source.preparation.from_text;
    part.metadata_names = source.metadata_names;
    corpus::assemble(std::move(batches), first, totals.documents, false, threads, part);
    totals.tokens += part.shard.tokens();
    consume(part);
  }
  corpus::note_tallies(alone, source, reader);
  totals.notes = source.notes;
  corpus::note_unknown(totals);
  return totals;
}

}  // namespace lyre
