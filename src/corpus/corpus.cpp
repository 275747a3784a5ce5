#include "corpus/corpus.hpp"

#include <fmt/format.h>

#include <numeric>

#include "corpus/intake.hpp"
#include "corpus/sharding.hpp"
#include "corpus/word_map.hpp"

namespace lyre {
namespace corpus {
namespace {

StringTable ids_as_names(std::uint64_t words, std::uint32_t first_id) {
  StringTable names;
  names.offsets.reserve(words + 1);
  for (std::uint64_t word = 0; word < words; ++word)
    names.push_back(fmt::format_int(word + first_id).c_str());
  return names;
}

void count_words(Communicator& world, const Batches& batches, const std::string& name, Corpus& corpus) {
  corpus.frequencies.assign(corpus.vocabulary.size(), 0);
  for (const Batch& batch : batches) {
    for_each_entry(batch.codes, [&](WordId word, std::uint64_t count) { corpus.frequencies[word] += count; });
  }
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
void finish_corpus(Communicator& world, Source& source, Intake intake, Corpus& corpus) {
  const std::string name = source.options.path.string();
  corpus.documents = intake.documents;
  count_words(world, intake.batches, name, corpus);
  distribute(world, std::move(intake.batches), source.format->matrix, name, corpus);
  corpus.fingerprint = fingerprint(world, corpus);
  corpus.notes = std::move(source.notes);
}

void note_unknown(Corpus& corpus) {
  if (corpus.unknown_tokens == 0) return;
  corpus.notes.push_back(fmt::format("Left out {} of {}, whose words the model lacks",
                                     counted(corpus.unknown_tokens, "token"),
                                     corpus.unknown_tokens + corpus.tokens));
}

Corpus load_against(Communicator& world, Source& source, const StringTable& vocabulary, int threads) {
  Reader reader(source, world.rank(), world.size(), threads);
  Intake intake = read_everything(world, source, reader);
  Corpus corpus;
  corpus.vocabulary = vocabulary;
  world.agree([&] {
    corpus.unknown_tokens = ModelMatcher(vocabulary, source).match(intake.batches, reader, intake.word_ids);
  });
  corpus.unknown_tokens = world.allreduced(corpus.unknown_tokens);
  finish_corpus(world, source, std::move(intake), corpus);
  note_unknown(corpus);
  return corpus;
}

}  // namespace
}  // namespace corpus

Corpus load_corpus(Communicator& world, const CorpusOptions& options, int threads) {
  corpus::Source source;
  world.agree([&] { source = corpus::open_source(options, world.size()); });
  corpus::Reader reader(source, world.rank(), world.size(), threads);
  corpus::Intake intake = read_everything(world, source, reader);

  Corpus result;
  result.vocabulary = source.vocabulary ? std::move(*source.vocabulary)
                                        : corpus::ids_as_names(intake.word_ids, source.format->first_id);
  corpus::finish_corpus(world, source, std::move(intake), result);
  world.agree([&] {
    if (result.tokens == 0) throw InputError(options.path.string() + ":1: the corpus has no tokens");
  });
  return result;
}

Corpus load_corpus_against(Communicator& world, const CorpusOptions& options, const StringTable& vocabulary,
                           const Preparation& preparation, int threads) {
  corpus::Source source;
  world.agree([&] { source = corpus::open_source(options, world.size()); });
  Corpus result = corpus::load_against(world, source, vocabulary, threads);
  result.preparation = preparation;
  return result;
}

Corpus stream_corpus_against(const CorpusOptions& options, const StringTable& vocabulary,
                             const Preparation& preparation, int threads,
                             const std::function<void(const Corpus& part)>& consume) {
  Communicator alone = Communicator::alone();
  Corpus whole = load_corpus_against(alone, options, vocabulary, preparation, threads);
  consume(whole);
  return whole;
}

}  // namespace lyre
