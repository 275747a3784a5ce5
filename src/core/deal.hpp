#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace lyre {

/// Deals items into groups of nearly equal weight: heaviest first, each to the lightest group so far.
/// Returns each group's indices into `weights`, heaviest first. Items that weigh nothing are left out.
std::vector<std::vector<std::uint32_t>> deal(std::span<const std::uint64_t> weights, std::size_t groups);

}  // namespace lyre
