#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/count_histogram.hpp"
#include "core/count_rows.hpp"

// Passes over rows of counts, shared among threads. The results do not depend on the number of threads.

namespace lyre {

/// Cuts [0, count) into ranges of like cost, a few for each thread, or fewer if there is little to do. Range
/// i is from cuts[i] to cuts[i + 1], and there is at least one. A unit of cost is some nanoseconds of work.
std::vector<std::size_t> cut_evenly(std::size_t count, int threads,
                                    const std::function<std::uint64_t(std::size_t index)>& cost_before);

/// Rows [first, last) of a table.
struct RowSpan {
  const CountRows* rows = nullptr;
  std::uint32_t first = 0;
  std::uint32_t last = 0;
};

/// Replaces `joined` with the spans' rows, in its own memory if that is enough. No span may be of `joined`.
void join_rows(std::span<const RowSpan> spans, CountRows& joined, int threads);

/// The rows that write(first, last, part) adds to an empty part for each range, in order.
CountRows build_rows(std::uint32_t topics, std::span<const std::size_t> cuts, int threads,
                     const std::function<void(std::size_t first, std::size_t last, CountRows& part)>& write);

/// Adds to `histogram` what count(first, last, part) adds to a part for each range. They have about `cells`.
void add_in_parts(
    CountHistogram& histogram, std::span<const std::size_t> cuts, std::uint64_t cells, int threads,
    const std::function<void(std::size_t first, std::size_t last, CountHistogram& part)>& count);

/// Adds each cell of the rows to the histogram.
void add_cells(CountHistogram& histogram, const CountRows& rows, int threads);

}  // namespace lyre
