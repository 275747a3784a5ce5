#pragma once

#include <string>
#include <vector>

namespace lyre {

/// The GPUs that this process can use. A build without CUDA has none.
struct GpuSurvey {
  struct Gpu {
    int device = 0;
    std::string name;
  };
  std::vector<Gpu> gpus;
  std::string why_none;
};

GpuSurvey survey_gpus();
bool built_with_cuda();

}  // namespace lyre
