#pragma once

#include <cstdint>
#include <vector>

#include "corpus/batch.hpp"
#include "corpus/dictionary.hpp"
#include "corpus/reader.hpp"

namespace lyre::corpus {

/// For each id as it was read, the id that it becomes, or kNoWord.
using WordMap = std::vector<WordId>;

/// Returns how many tokens were left out.
std::uint64_t apply_map(const WordMap& map, Batch& batch);

/// Turns the words that a reader finds into those of a model.
class ModelMatcher {
 public:
  ModelMatcher(const StringTable& model, Source& source);

  /// Returns how many tokens were unknown. `word_ids` is the size of the input's own vocabulary so far.
  std::uint64_t match(Batches& batches, Reader& reader, std::uint64_t word_ids);

 private:
  [[nodiscard]] WordId find(std::string_view word) const;
  void extend_id_map(std::uint64_t word_ids);

  const StringTable& model_;
  Source& source_;
  Dictionary spellings_;
  WordMap first_with_spelling_;
  bool ids_are_the_models_ = false;
  std::vector<WordMap> maps_;
};

}  // namespace lyre::corpus
