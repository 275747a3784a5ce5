#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>

#include "cpu/huge_vector.hpp"
#include "cpu/topic_scales.hpp"

namespace lyre::cpu {

/// An outer row's (outer_k + outer_prior_k) * bound_k, scaled and rounded up to 15 bits.
class OuterLevels {
 public:
  /// Then the levels mean nothing until the next set().
  [[nodiscard]] bool stale() const { return scale_ == 0; }
  void forget() { scale_ = 0; }

  [[nodiscard]] float scale() const { return scale_; }
  /// Padded like the counts.
  [[nodiscard]] const std::int16_t* data() const { return levels_.data(); }

  /// Inlined so that it is compiled for the caller's instruction set.
  [[gnu::always_inline]] void set(const Count* counts, const TopicScales& scales) {
    const std::size_t topics = scales.topics();
    levels_.resize(topics + kPadding);
    // Positive floats are in the order of their bits, and a compiler vectorises a search of those.
    std::int32_t largest = 0;
    for (std::size_t topic = 0; topic < topics; ++topic)
      largest = std::max(largest, std::bit_cast<std::int32_t>(weight(counts, topic, scales)));
    // Room for any weight to double.
    const float scale = scale_ = kMost / 2 / std::bit_cast<float>(largest);
    std::int16_t* const levels = levels_.data();
    for (std::size_t topic = 0; topic < topics; ++topic)
      levels[topic] = static_cast<std::int16_t>((weight(counts, topic, scales) * scale) + 1);
  }

  /// After a change to a topic's count or bound.
  void update(const Count* counts, Topic topic, const TopicScales& scales) {
    if (stale()) [[unlikely]]
      return;
    const float level = (weight(counts, topic, scales) * scale_) + 1;
    if (level < kMost) [[likely]] {
      levels_[topic] = static_cast<std::int16_t>(level);
    } else {
      forget();
    }
  }

  /// Before scaling and rounding.
  static float weight(const Count* counts, std::size_t topic, const TopicScales& scales) {
    return (static_cast<float>(counts[topic]) * scales.bounds()[topic]) + scales.prior_weights()[topic];
  }

 private:
  static constexpr float kMost = std::numeric_limits<std::int16_t>::max();

  HugeVector<std::int16_t> levels_;
  float scale_ = 0;
};

}  // namespace lyre::cpu
