#pragma once

#include <cstddef>
#include <functional>

namespace lyre {

/// `thread` is below the number of threads, and no two calls that run at once have the same.
using Task = std::function<void(std::size_t index, int thread)>;

/// Runs a task for each index below `count`. Threads take the indices in rising order, one at a time, so each
/// should be worth some microseconds. If tasks throw, the rest are skipped and the lowest index's exception
/// is thrown: the one that a lone thread would have met.
void parallel_for(int threads, std::size_t count, const Task& task);

/// The same, and then the thread that made each index hands it on, one at a time and in order.
void parallel_in_order(int threads, std::size_t count, const Task& make, const Task& hand_on);

}  // namespace lyre
