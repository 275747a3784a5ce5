#include "core/parallel.hpp"

#include <omp.h>

#include <atomic>
#include <cstdint>
#include <exception>
#include <mutex>

namespace lyre {
namespace {

/// An exception must not leave a parallel region.
class FirstFailure {
 public:
  void attempt(const Task& task, std::size_t index) noexcept {
    if (index >= index_) return;
    try {
      task(index, omp_get_thread_num());
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      if (index >= index_) return;
      index_ = index;
      exception_ = std::current_exception();
    }
  }

  void rethrow() const {
    if (exception_) std::rethrow_exception(exception_);
  }

 private:
  std::mutex mutex_;
  std::atomic<std::size_t> index_ = SIZE_MAX;
  std::exception_ptr exception_;
};

}  // namespace

void parallel_for(int threads, std::size_t count, const Task& task) {
  FirstFailure failure;
#pragma omp parallel for num_threads(threads) schedule(monotonic : dynamic) if (count > 1)
  for (std::size_t index = 0; index < count; ++index) failure.attempt(task, index);
  failure.rethrow();
}

void parallel_in_order(int threads, std::size_t count, const Task& make, const Task& hand_on) {
  FirstFailure failure;
#pragma omp parallel for ordered num_threads(threads) schedule(dynamic) if (count > 1)
  for (std::size_t index = 0; index < count; ++index) {
    failure.attempt(make, index);
#pragma omp ordered
    failure.attempt(hand_on, index);
  }
  failure.rethrow();
}

}  // namespace lyre
