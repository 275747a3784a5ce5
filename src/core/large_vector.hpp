#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <vector>

namespace lyre {

/// Asks for huge pages, if there is room for several: they take far fewer faults to fill.
void prefer_huge_pages(void* memory, std::size_t bytes);
/// Gives the whole pages of some memory back to the system, which free() may not do. Their contents are lost.
void release_pages(void* memory, std::size_t bytes);

template <typename T>
struct LargeAllocator {
  using value_type = T;  // NOLINT(readability-identifier-naming)

  LargeAllocator() = default;
  template <typename Other>
  explicit LargeAllocator(const LargeAllocator<Other>& /*other*/) {}

  T* allocate(std::size_t count) {
    T* const memory = std::allocator<T>().allocate(count);
    prefer_huge_pages(memory, count * sizeof(T));
    return memory;
  }
  void deallocate(T* memory, std::size_t count) { std::allocator<T>().deallocate(memory, count); }
  void construct(T* place) { ::new (place) T; }

  bool operator==(const LargeAllocator&) const = default;
};

/// A vector whose resize() leaves new numbers unset, so that its pages are first touched by the threads that
/// fill them and not by one that zeroes them.
template <typename T>
using LargeVector = std::vector<T, LargeAllocator<T>>;

}  // namespace lyre
