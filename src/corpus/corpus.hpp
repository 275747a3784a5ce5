#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/shard.hpp"
#include "core/string_table.hpp"
#include "corpus/options.hpp"
#include "corpus/text/preparation.hpp"

namespace lyre {

class Communicator;

/// One rank's part of a corpus, and what every rank knows of the whole.
struct Corpus {
  Shard shard;
  StringTable document_ids;               ///< Of the shard's documents, as the outputs name them.
  std::vector<std::string> text_columns;  ///< Of a table, as stated or guessed.
  std::vector<std::string> metadata_names;
  StringTable metadata;  ///< For each of the shard's documents, a value for each name.

  StringTable vocabulary;
  std::vector<std::uint64_t> frequencies;  ///< Each word's tokens in the whole corpus.
  std::uint64_t documents = 0;
  std::uint64_t tokens = 0;
  /// A hash of the vocabulary and of each document's tokens, whatever the number of ranks.
  std::uint64_t fingerprint = 0;

  Preparation preparation;
  std::uint64_t unknown_tokens = 0;  ///< Left out because a fixed vocabulary lacks their words.
  /// For the log, a line each: what was chosen and what was removed. Only the first rank has them all.
  std::vector<std::string> notes;
};

/// Reads a corpus, with shards balanced by tokens. Collective; bad input is an agreed InputError.
Corpus load_corpus(Communicator& world, const CorpusOptions& options, int threads);

/// Reads new documents for a model: text is prepared as the model's was, words are matched to its vocabulary
/// by spelling, and unknown ones are left out and counted. Ids that come with no vocabulary are taken as the
/// model's own. Only the options that describe the file apply. The result may have no tokens.
Corpus load_corpus_against(Communicator& world, const CorpusOptions& options, const StringTable& vocabulary,
                           const Preparation& preparation, int threads);

/// Reads documents to go on training a model with. The vocabulary is the model's, and then the new words that
/// pass the options' filters. The input is read twice.
Corpus load_corpus_extending(Communicator& world, const CorpusOptions& options, const StringTable& vocabulary,
                             const Preparation& preparation, int threads);

/// In text, an unknown word may keep its place as the id one past the vocabulary's last.
enum class UnknownWords : std::uint8_t { kLeaveOut, kKeepPlaces };

/// As load_corpus_against, in one process, a few megabytes at a time, in order. Each part has only its shard,
/// ids, metadata and preparation.from_text; the result has only the counts and the notes. UCI and Matrix
/// Market allow any order of lines, so they come as one part.
Corpus stream_corpus_against(const CorpusOptions& options, const StringTable& vocabulary,
                             const Preparation& preparation, int threads,
                             const std::function<void(const Corpus& part)>& consume,
                             UnknownWords unknown = UnknownWords::kLeaveOut);

/// Writes a corpus in the form that load_corpus reads at once, on any number of ranks. `write` is called on
/// the first rank only. Collective, and a failure of `write` is agreed.
void save_corpus(Communicator& world, const Corpus& corpus,
                 const std::function<void(std::string_view)>& write);

}  // namespace lyre
