#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

namespace lyre::bench {

/// The median seconds of work(), each time after an untimed prepare().
template <typename Prepare, typename Work>
double median_seconds(int repeats, Prepare prepare, Work work) {
  std::vector<double> seconds;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    prepare();
    const auto start = std::chrono::steady_clock::now();
    work();
    seconds.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::ranges::sort(seconds);
  return seconds[seconds.size() / 2];
}

}  // namespace lyre::bench
