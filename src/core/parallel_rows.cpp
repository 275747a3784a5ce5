#include "core/parallel_rows.hpp"

#include <algorithm>
#include <atomic>
#include <optional>
#include <tuple>
#include <utility>

#include "core/parallel.hpp"

namespace lyre {

std::vector<std::size_t> cut_evenly(std::size_t count, int threads,
                                    const std::function<std::uint64_t(std::size_t)>& cost_before) {
  constexpr std::uint64_t kLeastCost = 4096;
  constexpr std::uint64_t kRangesForThread = 8;
  const std::uint64_t start = cost_before(0);
  const std::uint64_t cost = cost_before(count) - start;
  const std::uint64_t ranges = threads == 1 ? 1 : std::min(kRangesForThread * threads, cost / kLeastCost);
  std::vector<std::size_t> cuts{0};
  for (std::uint64_t range = 1; range < ranges; ++range) {
    std::size_t low = cuts.back();
    for (std::size_t high = count; low < high;) {
      const std::size_t middle = low + ((high - low) / 2);
      if (cost_before(middle) - start < cost / ranges * range) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    if (low > cuts.back() && low < count) cuts.push_back(low);
  }
  cuts.push_back(count);
  return cuts;
}

void join_rows(std::span<const RowSpan> spans, CountRows& joined, int threads) {
  struct Size {
    std::size_t rows = 0;
    std::size_t units = 0;
  };
  constexpr std::size_t kGroupsForThread = 8;
  constexpr std::size_t kFewSpans = 16;
  const std::size_t groups = std::min(spans.size(), kGroupsForThread * threads);
  const auto group_of = [&](std::size_t group) {
    return spans.first((group + 1) * spans.size() / groups).subspan(group * spans.size() / groups);
  };
  std::vector<Size> before(groups + 1);
  parallel_for(spans.size() <= kFewSpans ? 1 : threads, groups, [&](std::size_t group, int /*thread*/) {
    Size size;
    for (const auto& [rows, first, last] : group_of(group)) {
      size.rows += last - first;
      size.units += rows->offsets()[last] - rows->offsets()[first];
    }
    before[group + 1] = size;
  });
  for (std::size_t group = 0; group < groups; ++group) {
    before[group + 1].rows += before[group].rows;
    before[group + 1].units += before[group].units;
  }

  const std::uint32_t topics = joined.topics();
  std::vector<std::uint64_t> offsets;
  std::vector<CountRows::Unit> units;
  std::tie(offsets, units) = std::move(joined).release();
  if (before.back().units > units.capacity()) {
    // New memory is cleared by one thread, so the next few gains should not need any.
    units = std::vector<CountRows::Unit>();
    units.reserve(before.back().units + (before.back().units / 8));
  }
  units.resize(before.back().units);
  offsets.resize(before.back().rows + 1);

  constexpr std::size_t kFewUnits = 4096;
  parallel_for(units.size() <= kFewUnits ? 1 : threads, groups, [&](std::size_t group, int /*thread*/) {
    Size at = before[group];
    for (const auto& [rows, first, last] : group_of(group)) {
      const std::span<const std::uint64_t> from = rows->offsets();
      std::ranges::copy(rows->units().first(from[last]).subspan(from[first]), units.data() + at.units);
      for (std::size_t row = first; row < last; ++row)
        offsets[++at.rows] = at.units + from[row + 1] - from[first];
      at.units += from[last] - from[first];
    }
  });
  joined = CountRows(topics, std::move(offsets), std::move(units));
}

CountRows build_rows(std::uint32_t topics, std::span<const std::size_t> cuts, int threads,
                     const std::function<void(std::size_t, std::size_t, CountRows&)>& write) {
  std::vector<std::optional<CountRows>> parts(cuts.size() - 1);
  std::vector<RowSpan> spans(parts.size());
  parallel_for(threads, parts.size(), [&](std::size_t index, int /*thread*/) {
    CountRows part(topics);  // Not yet beside the others, whose cache lines it would share.
    write(cuts[index], cuts[index + 1], part);
    const auto rows = static_cast<std::uint32_t>(part.rows());
    spans[index] = {.rows = &parts[index].emplace(std::move(part)), .first = 0, .last = rows};
  });
  if (parts.size() == 1) return std::move(*parts.front());
  CountRows joined(topics);
  join_rows(spans, joined, threads);
  return joined;
}

void add_in_parts(CountHistogram& histogram, std::span<const std::size_t> cuts, std::uint64_t cells,
                  int threads, const std::function<void(std::size_t, std::size_t, CountHistogram&)>& count) {
  const std::size_t topics = histogram.topics();
  // A part must have more to count than it takes to clear and to merge.
  const std::size_t parts = std::clamp<std::size_t>(cells / (topics * CountHistogram::kSmallCounts), 1,
                                                    std::min<std::size_t>(threads, cuts.size() - 1));
  std::vector<std::optional<CountHistogram>> others(parts - 1);
  std::atomic<std::size_t> next = 0;
  parallel_for(threads, parts, [&](std::size_t index, int /*thread*/) {
    CountHistogram& part = index == 0 ? histogram : others[index - 1].emplace(histogram.topics());
    for (std::size_t range = next++; range + 1 < cuts.size(); range = next++)
      count(cuts[range], cuts[range + 1], part);
  });
  if (others.empty()) return;
  const std::size_t groups = threads;
  parallel_for(threads, groups, [&](std::size_t group, int /*thread*/) {
    for (std::size_t index = group * topics / groups; index < (group + 1) * topics / groups; ++index) {
      const auto topic = static_cast<Topic>(index);
      for (const std::optional<CountHistogram>& other : others) {
        other->for_each(topic, [&](Count value, std::uint64_t found) { histogram.add(topic, value, found); });
      }
    }
  });
}

void add_cells(CountHistogram& histogram, const CountRows& rows, int threads) {
  add_in_parts(histogram,
               cut_evenly(rows.rows(), threads, [&](std::size_t row) { return rows.offsets()[row]; }),
               rows.units().size(), threads, [&](std::size_t first, std::size_t last, CountHistogram& part) {
                 for (std::size_t row = first; row < last; ++row) {
                   rows.for_each(row, [&](Topic topic, Count count) { part.add(topic, count); });
                 }
               });
}

}  // namespace lyre
