#pragma once

#include <algorithm>
#include <numbers>
#include <numeric>
#include <span>

#include "core/random.hpp"
#include "core/types.hpp"

namespace lyre {

struct TopicShare {
  Topic topic;
  float through;  ///< Its weight and those before it.
};

/// Gives each topic its share of the tokens, as nearly as whole tokens allow. They are visited with a stride
/// near the golden section of their number, so a topic's are spread over the document.
inline void share_out(std::span<const TopicShare> shares, Random random, std::span<Topic> tokens) {
  const std::size_t length = tokens.size();
  auto stride = static_cast<std::size_t>(static_cast<double>(length) / std::numbers::phi);
  while (std::gcd(stride, length) != 1) ++stride;
  std::size_t at = random.below(length);
  const double rounding = random.uniform();
  std::size_t given = 0;
  for (const TopicShare& share : shares) {
    const double due = static_cast<double>(length) * (share.through / shares.back().through);
    for (const std::size_t end = std::min(static_cast<std::size_t>(due + rounding), length); given < end;
         ++given) {
      tokens[at] = share.topic;
      at = at + stride < length ? at + stride : at + stride - length;
    }
  }
}

}  // namespace lyre
