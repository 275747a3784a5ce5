#include "core/deal.hpp"

#include <algorithm>
#include <functional>
#include <queue>
#include <utility>

namespace lyre {

std::vector<std::vector<std::uint32_t>> deal(std::span<const std::uint64_t> weights, std::size_t hands) {
  std::vector<std::uint32_t> by_weight;
  for (std::size_t item = 0; item < weights.size(); ++item) {
    if (weights[item] > 0) by_weight.push_back(static_cast<std::uint32_t>(item));
  }
  std::stable_sort(by_weight.begin(), by_weight.end(),
                   [&](std::uint32_t left, std::uint32_t right) { return weights[left] > weights[right]; });

  using WeightAndHand = std::pair<std::uint64_t, std::size_t>;
  std::priority_queue<WeightAndHand, std::vector<WeightAndHand>, std::greater<>> lightest;
  for (std::size_t hand = 0; hand < hands; ++hand) lightest.emplace(0, hand);
  std::vector<std::vector<std::uint32_t>> dealt(hands);
  for (const std::uint32_t item : by_weight) {
    const auto [weight, hand] = lightest.top();
    lightest.pop();
    dealt[hand].push_back(item);
    lightest.emplace(weight + weights[item], hand);
  }
  return dealt;
}

}  // namespace lyre
