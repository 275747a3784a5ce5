#include "cuda/device/slotted_rows.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "lyre/error.hpp"

namespace lyre::gpu {
namespace {

/// Calls visit(place among packed units, place after `first`, units) for each run of units in use among
/// `count` of the slots' units.
template <typename Visit>
void for_each_used_run(std::span<const std::uint64_t> starts, std::span<const std::uint64_t> offsets,
                       std::uint64_t first, std::uint64_t count, Visit visit) {
  for (std::size_t row = std::ranges::upper_bound(starts, first) - starts.begin() - 1;
       starts[row] < first + count; ++row) {
    const std::uint64_t from = std::max(starts[row], first);
    const std::uint64_t to = std::min(starts[row] + offsets[row + 1] - offsets[row], first + count);
    if (from < to) visit(offsets[row] + from - starts[row], from - first, to - from);
  }
}

}  // namespace

CountRows SlottedRows::download(StagedCopier& copier, std::uint32_t topics) const {
  std::vector<std::uint64_t> offsets{0};
  offsets.reserve(starts.size());
  for (const std::uint32_t length : copier.stream().fetch(view.lengths, view.count)) {
    offsets.push_back(offsets.back() + length);
  }
  std::vector<Unit> units(offsets.back());
  copier.download(view.units, starts.back(), [&](std::size_t first, std::span<const Unit> slots) {
    for_each_used_run(starts, offsets, first, slots.size(), [&](auto packed, auto slotted, auto count) {
      std::copy_n(&slots[slotted], count, &units[packed]);
    });
  });
  return {topics, std::move(offsets), std::move(units)};
}

void SlottedRows::upload(StagedCopier& copier, const CountRows& rows) const {
  std::vector<std::uint32_t> lengths;
  for (std::size_t row = 0; row < view.count; ++row) {
    lengths.push_back(static_cast<std::uint32_t>(rows.units(row).size()));
    if (lengths.back() > starts[row + 1] - starts[row]) throw Error(kRowTooLong);
  }
  copier.stream().copy(lengths.data(), view.lengths, lengths.size());
  copier.upload(view.units, starts.back(), [&](std::size_t first, std::span<Unit> slots) {
    for_each_used_run(starts, rows.offsets(), first, slots.size(),
                      [&](auto packed, auto slotted, auto count) {
                        std::copy_n(&rows.units()[packed], count, &slots[slotted]);
                      });
  });
  copier.stream().finish();
}

}  // namespace lyre::gpu
