#pragma once

#include <cstdint>
#include <vector>

#include "corpus/formats/batch.hpp"
#include "corpus/shard/reader.hpp"
#include "corpus/text/dictionary.hpp"

namespace lyre::corpus {

/// For each id as it was read, the id that it becomes, or kNoWord.
using WordMap = std::vector<WordId>;

/// Returns how many tokens were left out.
std::uint64_t apply_map(const WordMap& map, Batch& batch);

/// Turns the words that a reader finds into those of a fixed vocabulary.
class WordMatcher {
 public:
  /// Words that the vocabulary lacks become `unknown`, which by default leaves them out.
  WordMatcher(const StringTable& vocabulary, Source& source, WordId unknown = kNoWord);

  /// Returns how many tokens were unknown. `word_ids` is how many ids a format of ids has so far.
  std::uint64_t match(Batches& batches, Reader& reader, std::uint64_t word_ids);

 private:
  [[nodiscard]] WordId find(std::string_view word) const;
  void extend_maps(Reader& reader, std::uint64_t word_ids);

  const StringTable& vocabulary_;
  const Source& source_;
  WordId unknown_;
  Dictionary spellings_;
  WordMap first_with_spelling_;
  bool same_ids_ = false;
  std::vector<WordMap> maps_;  ///< One for each worker, or one for ids.
};

}  // namespace lyre::corpus
