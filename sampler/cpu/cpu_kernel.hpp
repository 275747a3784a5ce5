#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "sampler/kernel.hpp"

namespace lyre {

/// Whose tokens are sampled one after another.
enum class Order : std::uint8_t { kWord, kDocument };

/// How the rows that change from token to token are stored. Rows too long for 16-bit counts stay sparse.
enum class RowLayout : std::uint8_t { kAuto, kSparse, kDense };

struct CpuOptions {
  int threads = 1;
  Order order = Order::kWord;
  RowLayout layout = RowLayout::kAuto;
  /// Then one thread runs the exact chain. Among other ranks it cannot, and its lanes may share a hot word.
  bool whole_corpus = true;
};

/// Exact SparseLDA. `start` has a topic for each token of the shard.
std::unique_ptr<Kernel> make_cpu_kernel(const Work& work, std::span<const Topic> start, CpuOptions options);

/// The vector code that this processor runs: "avx512", "avx2" or "portable".
std::string instruction_set();

/// Uses nothing newer than the named set from now on, as does the variable LYRE_INSTRUCTION_SET.
/// Throws InputError for an unknown name. Not to be called while a kernel samples.
void limit_instruction_set(std::string_view name);

}  // namespace lyre
