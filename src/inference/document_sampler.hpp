#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/narrow_vector.hpp"
#include "core/random.hpp"
#include "core/topic_weights.hpp"

namespace lyre {

/// Gibbs sampling of one document's topics against fixed ones, as in training. EM alone leaves a little of
/// every document in each rare topic, which adds up to far more than training gave it. The draws are seeded
/// by the document's words, so the result depends on nothing else. For one thread.
class alignas(64) DocumentSampler {
 public:
  /// Past these it would cost many times what EM does, which can use a GPU.
  static constexpr std::size_t kMostTopics = 200;
  static constexpr std::size_t kMostTokens = 2000;

  /// The model outlives it.
  explicit DocumentSampler(const TopicWeights& model);

  /// `tokens` has EM's tokens in each topic, from which the chain starts, and gets the chain's mean.
  void refine(NarrowSpan words, std::span<const double> alpha, std::span<float> tokens);

 private:
  /// One of the document's distinct words.
  struct Word {
    std::size_t tokens = 0;
    float prior_mass = 0;  ///< The sum of alpha p(word | topic).
    double credit = 0;     ///< The sum of 1 / (all the mass) over the draws that count.
  };

  void lay_out(NarrowSpan words);
  void start(std::span<const float> tokens, Random& random);
  void sweep(bool counts, Random& random);
  void add(Topic topic);
  [[nodiscard]] std::span<const float> chances_of(std::size_t word) const {
    return std::span(chances_).subspan(word * alpha_.size(), alpha_.size());
  }

  const TopicWeights* model_;
  std::vector<float> inverse_mass_;
  std::vector<float> alpha_;
  std::vector<WordId> sorted_;
  std::vector<Word> words_;
  std::vector<float> chances_;  ///< p(word | topic), a row for each of words_.
  std::vector<Topic> assignments_;
  std::vector<float> counts_;
  std::vector<Topic> present_;  ///< The topics that have a count.
  std::vector<float> masses_;
  std::vector<double> sums_;
};

}  // namespace lyre
