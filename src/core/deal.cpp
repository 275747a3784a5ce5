#include "core/deal.hpp"

#include <algorithm>
#include <functional>
#include <queue>
#include <utility>

namespace lyre {

std::vector<std::vector<std::uint32_t>> deal(std::span<const std::uint64_t> weights, std::size_t groups) {
  std::vector<std::uint32_t> by_weight;
  for (std::size_t item = 0; item < weights.size(); ++item) {
    if (weights[item] > 0) by_weight.push_back(static_cast<std::uint32_t>(item));
  }
  std::stable_sort(by_weight.begin(), by_weight.end(),
                   [&](std::uint32_t left, std::uint32_t right) { return weights[left] > weights[right]; });

  using WeightAndGroup = std::pair<std::uint64_t, std::size_t>;
  std::priority_queue<WeightAndGroup, std::vector<WeightAndGroup>, std::greater<>> lightest;
  for (std::size_t group = 0; group < groups; ++group) lightest.emplace(0, group);
  std::vector<std::vector<std::uint32_t>> dealt(groups);
  for (const std::uint32_t item : by_weight) {
    const auto [weight, group] = lightest.top();
    lightest.pop();
    dealt[group].push_back(item);
    lightest.emplace(weight + weights[item], group);
  }
  return dealt;
}

}  // namespace lyre
