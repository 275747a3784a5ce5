#include "cpu/cpu_kernel.hpp"

#include "cpu/orders.hpp"

namespace lyre {

std::unique_ptr<Kernel> make_cpu_kernel(const Work& work, std::span<const Topic> start, CpuOptions options) {
  return options.order == Order::kWord ? cpu::make_word_kernel(work, start, options)
                                       : cpu::make_document_kernel(work, start, options);
}

}  // namespace lyre
