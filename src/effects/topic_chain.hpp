#pragma once

#include <memory>
#include <span>

#include "core/topic_weights.hpp"
#include "sampler/kernel.hpp"

namespace lyre {

/// A Gibbs chain that goes on from a fitted model, to draw from its posterior. Its prior is the same for
/// every document, whatever the model's was.
class TopicChain {
 public:
  /// `fitted` is documents x topics. The shard outlives the chain.
  TopicChain(const TopicWeights& model, const Shard& documents, std::span<const float> fitted, int threads);

  Assignments draw(int sweeps);

 private:
  Sweep sweep_;
  CountRows rows_;
  TopicTotals totals_;
  std::unique_ptr<Kernel> kernel_;
};

}  // namespace lyre
