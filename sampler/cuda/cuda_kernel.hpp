#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "gpu/survey.hpp"
#include "sampler/kernel.hpp"

namespace lyre {

struct CudaOptions {
  int device = 0;
  std::uint64_t memory_budget = 0;  ///< Bytes; 0 takes a share of what is free.
  int ranks_on_device = 1;          ///< How many ranks share the card.
  bool lone_rank = false;           ///< Kernel::keep_table will be called.
  int host_threads = 1;
  /// Each word's tokens in the whole corpus, which bound the size of its row. They outlive the kernel.
  std::span<const std::uint64_t> frequencies;
  /// A batch is sampled in this many steps, between which counts are refreshed; 0 chooses by the corpus.
  std::uint32_t steps = 0;
};

/// `start` has a topic for each token of the shard. Throws InputError when no plan fits the memory.
std::unique_ptr<Kernel> make_cuda_kernel(const Work& work, std::span<const Topic> start,
                                         const CudaOptions& options);

}  // namespace lyre
