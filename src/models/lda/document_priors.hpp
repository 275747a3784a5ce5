#pragma once

#include <span>

#include "sampler/kernel.hpp"

namespace lyre {

/// What gives each document an alpha of its own, in a model that is otherwise LDA. Every call that is not
/// const is collective.
class DocumentPriors {
 public:
  DocumentPriors() = default;
  DocumentPriors(const DocumentPriors&) = delete;
  DocumentPriors& operator=(const DocumentPriors&) = delete;
  DocumentPriors(DocumentPriors&&) = delete;
  DocumentPriors& operator=(DocumentPriors&&) = delete;
  virtual ~DocumentPriors() = default;

  /// Takes up priors from a checkpoint, or completes those of a new chain.
  virtual void start(Priors& priors) = 0;
  virtual void learn(std::span<const Topic> assignments, Priors& priors) = 0;
  [[nodiscard]] virtual const DocumentAlphas& alphas() const = 0;
  /// log p(z), of the whole corpus.
  virtual double log_likelihood(std::span<const Topic> assignments) = 0;
};

}  // namespace lyre
