#include "gpu/warm_up.hpp"

#include <atomic>

#include "gpu/card.hpp"
#include "gpu/survey.hpp"

namespace lyre {
namespace {

std::atomic<bool>& warmth() {
  static std::atomic<bool> is_warm = false;
  return is_warm;
}

}  // namespace

GpuWarmUp::GpuWarmUp(int local_rank) {
  if (!built_with_cuda()) return;
  note_gpu_is_warm();
  started_ = std::async(std::launch::async, [local_rank] {
    const GpuSurvey survey = survey_gpus();
    if (!survey.gpus.empty()) gpu::open_card(survey.for_rank(local_rank).device);
  });
}

bool gpu_is_warm() { return warmth(); }
void note_gpu_is_warm() { warmth() = true; }

}  // namespace lyre
