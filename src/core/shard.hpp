#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/features.hpp"
#include "core/narrow_vector.hpp"
#include "core/types.hpp"

namespace lyre {

/// One rank's documents: a contiguous range of the corpus, with ranks in order. It may be empty, and
/// so may any document.
struct Shard {
  DocumentId first_document = 0;
  /// Document d holds the tokens from offsets[d] to offsets[d + 1].
  std::vector<std::uint64_t> offsets{0};
  /// Each token's word, in the order of the input.
  NarrowVector words;
  Features features{};

  [[nodiscard]] std::size_t documents() const { return offsets.size() - 1; }
  [[nodiscard]] std::size_t tokens() const { return words.size(); }
  [[nodiscard]] std::size_t length(std::size_t document) const {
    return offsets[document + 1] - offsets[document];
  }
  [[nodiscard]] NarrowSpan document(std::size_t document) const { return words_of(document, document + 1); }
  /// Of a range of documents.
  [[nodiscard]] NarrowSpan words_of(std::size_t first, std::size_t end) const {
    return words.span().subspan(offsets[first], offsets[end] - offsets[first]);
  }

  /// Makes a document of the words added since the last call.
  void end_document() { offsets.push_back(words.size()); }
};

/// The first document of each piece, and then the number of documents. A piece ends once it has `weight`,
/// of which a token has 1.
std::vector<std::size_t> cut_into_pieces(const Shard& shard, std::uint64_t weight,
                                         std::uint64_t weight_of_document = 1);

using PieceTask = std::function<void(std::size_t first, std::size_t end, int thread)>;
/// As parallel_for, over ranges that cover the documents.
void for_each_piece(const Shard& shard, int threads, const PieceTask& task);

/// How often each of the vocabulary's words occurs in the shard.
inline std::vector<std::uint64_t> word_frequencies(const Shard& shard, std::size_t vocabulary_size) {
  std::vector<std::uint64_t> frequencies(vocabulary_size);
  for (const WordId word : shard.words) ++frequencies[word];
  return frequencies;
}

}  // namespace lyre
