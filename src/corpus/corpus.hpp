#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "core/shard.hpp"
#include "core/string_table.hpp"

namespace lyre {

class Communicator;

/// The `corpus` section of the config.
struct CorpusOptions {
  std::filesystem::path path;
  std::string format = "auto";
  std::filesystem::path vocabulary;  ///< Empty: a word's id is its name.
};

/// One rank's part of a corpus, and what every rank knows of the whole.
struct Corpus {
  Shard shard;
  StringTable document_ids;  ///< Of the shard's documents, as the outputs name them.

  StringTable vocabulary;
  std::vector<std::uint64_t> frequencies;  ///< Each word's tokens in the whole corpus.
  std::uint64_t documents = 0;
  std::uint64_t tokens = 0;
  /// A hash of the vocabulary and of each document's tokens, whatever the number of ranks.
  std::uint64_t fingerprint = 0;
};

/// Reads a corpus, with shards balanced by tokens. Collective; bad input is an agreed InputError.
Corpus load_corpus(Communicator& world, const CorpusOptions& options, int threads);

}  // namespace lyre
