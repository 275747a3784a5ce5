#pragma once

#include <string>
#include <vector>

namespace lyre {

/// The GPUs that this process can use. A build without CUDA has none.
struct GpuSurvey {
  struct Gpu {
    int device = 0;
    std::string name;
    /// The same in every process, which `device` is not: a launcher may show each rank only its own card.
    std::string uuid;
  };
  std::vector<Gpu> gpus;
  std::string why_none;

  /// A host's ranks take the GPUs that they can see in turn. There must be one.
  [[nodiscard]] const Gpu& for_rank(int local_rank) const { return gpus[local_rank % gpus.size()]; }
};

GpuSurvey survey_gpus();
bool built_with_cuda();

}  // namespace lyre
