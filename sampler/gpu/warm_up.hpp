#pragma once

#include <future>

namespace lyre {

/// Starts CUDA on a thread of its own, which takes some tenths of a second, while the caller reads its input.
/// A failure is left for whoever uses the card to meet and report.
class GpuWarmUp {
 public:
  /// Starts nothing.
  GpuWarmUp() = default;
  /// Opens the card of this rank of the host, if there is one.
  explicit GpuWarmUp(int local_rank);

 private:
  std::future<void> started_;  ///< Waits when destroyed: CUDA cannot be left half started.
};

/// Whether this process has paid for CUDA's start, or is paying now.
bool gpu_is_warm();
void note_gpu_is_warm();

}  // namespace lyre
