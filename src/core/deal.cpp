#include "core/deal.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <queue>
#include <utility>

namespace lyre {
namespace {

/// Most words of a large vocabulary are rare, and a counting sort puts those in order in two passes.
std::vector<std::uint32_t> heaviest_first(std::span<const std::uint64_t> weights) {
  constexpr std::uint64_t kHeavy = 4096;
  const auto bucket = [&](std::uint32_t item) { return kHeavy - std::min(weights[item], kHeavy); };
  std::vector<std::size_t> next(kHeavy + 2);
  for (std::uint32_t item = 0; item < weights.size(); ++item) ++next[bucket(item) + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  std::vector<std::uint32_t> items(weights.size());
  for (std::uint32_t item = 0; item < weights.size(); ++item) items[next[bucket(item)]++] = item;
  items.resize(next[kHeavy - 1]);
  std::ranges::stable_sort(std::span(items).first(next[0]), std::greater(),
                           [&](std::uint32_t item) { return weights[item]; });
  return items;
}

}  // namespace

std::vector<std::vector<std::uint32_t>> deal(std::span<const std::uint64_t> weights, std::size_t groups) {
  using WeightAndGroup = std::pair<std::uint64_t, std::size_t>;
  std::priority_queue<WeightAndGroup, std::vector<WeightAndGroup>, std::greater<>> lightest;
  for (std::size_t group = 0; group < groups; ++group) lightest.emplace(0, group);
  std::vector<std::vector<std::uint32_t>> dealt(groups);
  for (const std::uint32_t item : heaviest_first(weights)) {
    const auto [weight, group] = lightest.top();
    lightest.pop();
    dealt[group].push_back(item);
    lightest.emplace(weight + weights[item], group);
  }
  return dealt;
}

}  // namespace lyre
