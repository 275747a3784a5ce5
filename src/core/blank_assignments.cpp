#include "core/blank_assignments.hpp"

#include <cstring>

#include "core/large_vector.hpp"
#include "core/parallel.hpp"

namespace lyre {

Assignments blank_assignments(std::size_t tokens, int threads) {
  constexpr std::size_t kTokensInPage = 2048;
  constexpr std::size_t kTokensInTask = 1024 * kTokensInPage;
  Assignments assignments;
  assignments.reserve(tokens);
  Topic* const memory = assignments.data();
  prefer_huge_pages(memory, tokens * sizeof(Topic));
  parallel_for(threads, tokens / kTokensInTask, [&](std::size_t task, int /*thread*/) {
    for (std::size_t at = 0; at < kTokensInTask; at += kTokensInPage) {
      std::memset(memory + (task * kTokensInTask) + at, 0, sizeof(Topic));
    }
  });
  assignments.resize(tokens);
  return assignments;
}

}  // namespace lyre
