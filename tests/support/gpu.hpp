#pragma once

#include <cstdlib>
#include <iostream>

#include "gpu/survey.hpp"

namespace lyre::test {

/// Cases tagged [.gpu] run only when asked for, and end the program with CTest's code for "skipped" if there
/// is no GPU.
inline void require_gpu() {
  constexpr int kSkipped = 77;
  if (const GpuSurvey survey = survey_gpus(); survey.gpus.empty()) {
    std::cout << "skipped: " << survey.why_none << '\n' << std::flush;
    std::_Exit(kSkipped);
  }
}

}  // namespace lyre::test
