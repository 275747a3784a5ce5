#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstddef>
#include <new>
#include <vector>

namespace lyre::cpu {

inline constexpr std::size_t kCacheLine = 64;

/// Asks for a line that other cores may hold, and that is about to be written.
[[gnu::always_inline]] inline void prefetch_to_write(const void* address) {
#ifdef __x86_64__
  // The builtin gives this only to a build for newer processors, though the older ones ignore it.
  asm volatile("prefetchw %0" : : "m"(*static_cast<const char*>(address)));
#else
  __builtin_prefetch(address, 1);
#endif
}

/// Asks for whole lines to read. They come only as far as the second-level cache, which can wait for more of
/// them than the first.
[[gnu::always_inline]] inline void prefetch_lines(const void* first, std::size_t bytes) {
  for (std::size_t offset = 0; offset < bytes; offset += kCacheLine)
    __builtin_prefetch(static_cast<const char*>(first) + offset, 0, 2);
}

/// Asks for the lines that hold `bytes` from `first`, or the first `lines` of them. It always asks `lines`
/// times, since a loop of each row's own length would often be mispredicted.
template <bool kToWrite = false>
[[gnu::always_inline]] inline void prefetch_lines(const void* first, std::size_t bytes, std::size_t lines) {
#pragma GCC unroll 1
  for (std::size_t offset = 0; offset < lines * kCacheLine; offset += kCacheLine) {
    const char* const line = static_cast<const char*>(first) + std::min(offset, bytes - 1);
    kToWrite ? prefetch_to_write(line) : __builtin_prefetch(line, 0, 2);
  }
}

/// Aligns to cache lines, and asks for huge pages for large arrays: rows are read at random, and with
/// small pages nearly every read would miss the TLB.
template <typename T>
struct HugePageAllocator {
  using value_type = T;

  HugePageAllocator() = default;
  template <typename Other>
  explicit HugePageAllocator(const HugePageAllocator<Other>& /*other*/) {}

  T* allocate(std::size_t count) {
    const std::size_t bytes = count * sizeof(T);
    void* memory = ::operator new(bytes, alignment(bytes));
#ifdef MADV_HUGEPAGE
    if (bytes >= kHugePage) madvise(memory, bytes, MADV_HUGEPAGE);  // Only a hint, so failure is harmless.
#endif
    return static_cast<T*>(memory);
  }
  void deallocate(T* memory, std::size_t count) { ::operator delete(memory, alignment(count * sizeof(T))); }

  bool operator==(const HugePageAllocator&) const = default;

 private:
  static constexpr std::size_t kHugePage = std::size_t{2} << 20U;
  static std::align_val_t alignment(std::size_t bytes) {
    return std::align_val_t{bytes >= kHugePage ? kHugePage : kCacheLine};
  }
};

template <typename T>
using HugeVector = std::vector<T, HugePageAllocator<T>>;

template <typename T>
struct UnsetAllocator : HugePageAllocator<T> {
  UnsetAllocator() = default;
  template <typename Other>
  explicit UnsetAllocator(const UnsetAllocator<Other>& /*other*/) {}

  void construct(T* place) { ::new (place) T; }
};

/// A HugeVector whose new elements are unset, so that pages are first touched by the threads that use them.
template <typename T>
using HugeArray = std::vector<T, UnsetAllocator<T>>;

}  // namespace lyre::cpu
