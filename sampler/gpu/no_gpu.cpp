// Stands in for device/ in a build without CUDA.

#include "gpu/card.hpp"
#include "gpu/survey.hpp"
#include "lyre/error.hpp"

namespace lyre {

GpuSurvey survey_gpus() { return {.gpus = {}, .why_none = "this build of Lyre has no CUDA support"}; }

bool built_with_cuda() { return false; }

gpu::OpenCard gpu::open_card(int /*device*/) {
  throw InputError("cannot use a GPU: " + survey_gpus().why_none);
}

}  // namespace lyre
