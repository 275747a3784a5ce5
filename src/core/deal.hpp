#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace lyre {

/// Deals items into hands of nearly equal weight: heaviest first, each to the lightest hand so far.
/// Returns each hand's indices into `weights`, heaviest first. Items that weigh nothing are left out.
std::vector<std::vector<std::uint32_t>> deal(std::span<const std::uint64_t> weights, std::size_t hands);

}  // namespace lyre
