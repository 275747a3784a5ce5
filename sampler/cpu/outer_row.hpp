#pragma once

#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include "core/count_rows.hpp"
#include "cpu/huge_vector.hpp"
#include "cpu/topic_scales.hpp"

namespace lyre::cpu {

/// An outer row, unpacked for a run of its tokens. Opening and closing one takes time in proportion to its
/// entries, not to K.
class OuterRow {
 public:
  /// Starts as an empty row.
  void reset(const TopicScales& scales);
  void open(const CountRows& rows, std::size_t row, const TopicScales& scales);
  /// Writes the row to the end of `rows`, and is empty again.
  void close(CountRows& rows, const TopicScales& scales);

  /// (outer_k + outer_prior_k) * bound_k by topic, and zero from topic K to the end of its block.
  [[nodiscard]] const float* weights() const { return weights_.data(); }
  [[nodiscard]] Count count(Topic topic) const { return counts_[topic]; }

  /// Takes the token being sampled out of its topic's count and weight.
  void take(Topic topic, const TopicScales& scales) { set(topic, counts_[topic] - 1, scales); }
  /// Puts it back, in any topic.
  void put(Topic topic, const TopicScales& scales) { set(topic, counts_[topic] + 1, scales); }
  /// Follows a put() in another topic than the take(). Most tokens stay, and then this work is saved.
  void note_move(Topic from, Topic to, const TopicScales& scales) {
    add_mass(from, -static_cast<double>(scales[from].token_mass));
    add_mass(to, scales[to].token_mass);
    mark(to);
  }
  void mark(Topic topic) { present_[topic / kGroup] |= std::uint64_t{1} << (topic % kGroup); }

  /// Follows TopicScales::renew.
  void rescale(Topic topic, float old_token_mass, const TopicScales& scales) {
    add_mass(topic, counts_[topic] * (static_cast<double>(scales[topic].token_mass) - old_token_mass));
    set(topic, counts_[topic], scales);
  }

  /// The sum over topics of inner_prior_k * weight_k, while a token is taken out of `taken`.
  [[nodiscard]] double prior_mass(Topic taken, const TopicScales& scales) const {
    return mass_ - scales[taken].token_mass + scales.smoothing();
  }
  /// Draws a topic in proportion to the terms of that sum. Topic K means that rounding ran past the end.
  [[nodiscard]] Topic draw_from_prior(double uniform, Topic taken, const TopicScales& scales) const;

 private:
  void set(Topic topic, Count count, const TopicScales& scales) {
    counts_[topic] = count;
    weights_[topic] = (static_cast<float>(count) * scales[topic].bound) + scales[topic].empty_weight;
  }
  void add_mass(Topic topic, double mass) {
    mass_by_group_[topic / kGroup] += mass;
    mass_ += mass;
  }

  HugeVector<float> weights_;
  std::vector<Count> counts_;
  std::vector<std::uint64_t> present_;  ///< A bit for each topic that has had a token since open().
  // Sums of count * token_mass. The terms are floats, so in double precision they cancel without drift.
  std::vector<double> mass_by_group_;
  double mass_ = 0;
};

}  // namespace lyre::cpu
