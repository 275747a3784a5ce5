#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "sampler/kernel.hpp"

namespace lyre {

/// Whose tokens are sampled one after another.
enum class Order : std::uint8_t { kWord, kDocument };

struct CpuOptions {
  int threads = 1;
  Order order = Order::kWord;
};

/// Exact SparseLDA. `start` has a topic for each token of the shard.
std::unique_ptr<Kernel> make_cpu_kernel(const Work& work, std::span<const Topic> start, CpuOptions options);

/// The vector code that this processor runs: "avx512", "avx2" or "portable".
std::string instruction_set();

}  // namespace lyre
