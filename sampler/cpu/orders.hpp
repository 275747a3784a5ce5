#pragma once

#include <memory>
#include <span>

#include "cpu/cpu_kernel.hpp"

namespace lyre::cpu {

std::unique_ptr<Kernel> make_word_kernel(const Work& work, std::span<const Topic> start, CpuOptions options);
std::unique_ptr<Kernel> make_document_kernel(const Work& work, std::span<const Topic> start,
                                             CpuOptions options);

}  // namespace lyre::cpu
