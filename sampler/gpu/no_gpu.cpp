// Stands in for device/ in a build without CUDA.

#include "gpu/survey.hpp"

namespace lyre {

GpuSurvey survey_gpus() { return {.gpus = {}, .why_none = "this build of Lyre has no CUDA support"}; }

bool built_with_cuda() { return false; }

}  // namespace lyre
