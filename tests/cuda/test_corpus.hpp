#pragma once

#include <cstdint>
#include <vector>

#include "../cpu/test_chain.hpp"
#include "cuda/cuda_kernel.hpp"
#include "support/gpu.hpp"

namespace lyre::test {

/// Lengths and word frequencies are skewed, and every tenth document is empty.
inline Shard skewed_shard(std::size_t documents, std::size_t longest, std::size_t words) {
  Random random(documents, Purpose::kGenerate);
  Shard shard;
  for (std::size_t document = 0; document < documents; ++document) {
    const std::uint64_t length = document % 10 == 3 ? 0 : 1 + random.below(1 + random.below(longest));
    for (std::uint64_t token = 0; token < length; ++token) {
      shard.words.push_back(static_cast<WordId>(std::pow(static_cast<double>(words), random.uniform())) - 1);
    }
    shard.end_document();
  }
  return shard;
}

inline Assignments uniform_start(const Shard& shard, std::uint32_t topics) {
  Random random(topics, Purpose::kStart);
  Assignments start(shard.tokens());
  for (Topic& topic : start) topic = static_cast<Topic>(random.below(topics));
  return start;
}

}  // namespace lyre::test
