#pragma once

#include <memory>
#include <span>

#include "core/narrow_vector.hpp"
#include "core/topic_weights.hpp"

namespace lyre {

/// Fits one document at a time to fixed topics. Nothing is drawn at random and every sum has a fixed order,
/// so the result depends only on the model and on how often each word occurs, on any processor.
class FoldIn {
 public:
  /// The model outlives it, and has a row for each word that will be met.
  explicit FoldIn(const TopicWeights& model);
  FoldIn(const FoldIn&) = delete;
  FoldIn& operator=(const FoldIn&) = delete;
  FoldIn(FoldIn&&) = delete;
  FoldIn& operator=(FoldIn&&) = delete;
  ~FoldIn();

  /// For the documents from now on. With no features, the prior is the model's mean.
  void use_features(std::span<const Feature> features);
  /// The tokens expected in each topic, valid until the next call. A topic's proportion is its tokens plus
  /// its alpha, over the sum of those.
  std::span<const float> fit(NarrowSpan tokens);
  /// Stands for fit(), where that has already given `fitted` for a document of this length.
  void adopt(std::span<const float> fitted, std::size_t length);

  /// The sum of log p(word) over other tokens of the document that was last fitted.
  double log_probability(NarrowSpan tokens);

  struct State;

 private:
  std::unique_ptr<State> state_;
};

}  // namespace lyre
