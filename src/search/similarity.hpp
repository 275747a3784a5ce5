#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/narrow_vector.hpp"
#include "core/word_tally.hpp"
#include "inference/model.hpp"

namespace lyre {

/// How many documents each word is in.
class DocumentFrequencies {
 public:
  explicit DocumentFrequencies(std::size_t vocabulary_size)
      : tally_(vocabulary_size), counts_(vocabulary_size) {}

  void add(NarrowSpan document);
  /// Each word's 1 + ln((1 + all documents) / (1 + its documents)).
  [[nodiscard]] std::vector<float> inverses() const;

 private:
  WordTally tally_;
  std::vector<std::uint64_t> counts_;
  std::uint64_t documents_ = 0;
};

/// Of a document to a query. A text is a vector of (1 + ln tokens) x idf, and a topic one of p(word) x idf.
struct Likeness {
  /// The cosine of the two texts.
  double words = 0;
  /// The sum over topics of the query's cosine with the topic, times the root of its share of the document.
  /// A query has too few words to fold in well, and this keeps the two measures on one scale.
  double topics = 0;
};

/// Compares one document at a time with all the queries.
class Similarity {
 public:
  /// Each query has a word.
  Similarity(const Model& model, const DocumentFrequencies& frequencies,
             std::span<const std::vector<WordId>> queries);

  /// `tokens` are the document's in each topic. The result is for each query, and valid until the next call.
  std::span<const Likeness> of(NarrowSpan words, std::span<const float> tokens);

 private:
  struct Posting {
    std::size_t query;
    double weight;
  };

  [[nodiscard]] double weight_of(WordId word, std::uint32_t tokens) const;
  [[nodiscard]] std::vector<double> topic_lengths(const TopicWeights& topics) const;

  std::vector<float> idf_;
  std::vector<double> damped_counts_;
  WordTally tally_;
  /// For each word, its place in postings_, whose first list is empty.
  std::vector<std::uint32_t> list_of_word_;
  std::vector<std::vector<Posting>> postings_;
  std::vector<float> topic_cosines_;  ///< For each topic, with each query.
  std::vector<Likeness> results_;
};

}  // namespace lyre
