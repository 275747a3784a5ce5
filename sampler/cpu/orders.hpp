#pragma once

#include <memory>
#include <span>
#include <vector>

#include "cpu/cpu_kernel.hpp"

namespace lyre::cpu {

/// The indices of each round's batches.
inline std::vector<std::vector<std::size_t>> batches_by_round(const Work& work) {
  std::vector<std::vector<std::size_t>> rounds(work.rounds);
  for (std::size_t batch = 0; batch < work.batches.size(); ++batch)
    rounds[work.batches[batch].round].push_back(batch);
  return rounds;
}

std::unique_ptr<Kernel> make_word_kernel(const Work& work, std::span<const Topic> start, CpuOptions options);
std::unique_ptr<Kernel> make_document_kernel(const Work& work, std::span<const Topic> start,
                                             CpuOptions options);

}  // namespace lyre::cpu
