#pragma once

#include <chrono>

namespace lyre {

/// Runs `step` and returns how long it took.
template <typename Step>
double seconds_for(Step step) {
  const auto start = std::chrono::steady_clock::now();
  step();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace lyre
