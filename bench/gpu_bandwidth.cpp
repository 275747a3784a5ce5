// Prints the first GPU's memory bandwidth in bytes a second, counting what a large copy reads and writes.
#include <fmt/format.h>

#include <cstddef>
#include <cstdio>
#include <exception>

#include "gpu/device/runtime.hpp"
#include "timing.hpp"

int main() try {
  constexpr std::size_t kBytes = std::size_t{1} << 29U;
  lyre::gpu::DeviceMemory memory(2 * kBytes);
  const lyre::gpu::Stream stream;
  const auto* const from = memory.allocate<std::byte>(kBytes);
  auto* const to = memory.allocate<std::byte>(kBytes);
  constexpr int kCopies = 10;
  const double seconds = lyre::bench::median_seconds(
      9, [] {},
      [&] {
        for (int copy = 0; copy < kCopies; ++copy) stream.copy(from, to, kBytes);
        stream.finish();
      });
  fmt::print("{:.0f}\n", 2.0 * kBytes * kCopies / seconds);
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
