#include "core/large_vector.hpp"

#include <sys/mman.h>
#include <unistd.h>

namespace lyre {
namespace {

/// It is only advice, so a refusal is no error.
void advise_whole_pages(void* memory, std::size_t bytes, int advice) {
  static const auto kPage = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  if (std::align(kPage, kPage, memory, bytes) != nullptr) madvise(memory, bytes / kPage * kPage, advice);
}

}  // namespace

void prefer_huge_pages(void* memory, std::size_t bytes) {
  constexpr std::size_t kFewestBytes = std::size_t{8} << 20U;
  if (bytes >= kFewestBytes) advise_whole_pages(memory, bytes, MADV_HUGEPAGE);
}

void release_pages(void* memory, std::size_t bytes) { advise_whole_pages(memory, bytes, MADV_DONTNEED); }

}  // namespace lyre
