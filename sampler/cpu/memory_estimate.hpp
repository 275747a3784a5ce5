#pragma once

#include <cstdint>

#include "cpu/cpu_kernel.hpp"

namespace lyre {

/// The size of one rank's Work, in expected values.
struct WorkSize {
  double tokens = 0;
  double documents = 0;
  double document_cells = 0;  ///< Non-zero document-topic counts.
  double rounds = 1;
  double rows_in_round = 0;  ///< Over all of a round's batches.
  double words_used = 0;     ///< By a round's documents.
  double batch_rows = 0;
  double batch_cells = 0;
};

struct CpuKernelBytes {
  double held = 0;
  double while_sampling = 0;  ///< More, during a call of sample().
};

/// For `lyre plan`. After a change to the kernel's arrays, check it with bench/check_plan.py.
CpuKernelBytes estimate_cpu_kernel(const WorkSize& work, std::uint32_t topics, CpuOptions options);

}  // namespace lyre
