#include "cpu/outer_row.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace lyre::cpu {

void OuterRow::reset(const TopicScales& scales) {
  weights_.assign(scales.topics() + kBlock, 0);
  counts_.assign(scales.topics(), 0);
  present_.assign(scales.smoothing_by_group().size(), 0);
  mass_by_group_.assign(present_.size(), 0);
  mass_ = 0;
  filter_ = {};
}

void OuterRow::open(const CountRows& rows, std::size_t row, const TopicScales& scales) {
  rows.for_each(row, [&](Topic topic, Count count) { insert(topic, count, scales); });
}

void OuterRow::close(CountRows& rows) {
  for (std::size_t group = 0; group < present_.size(); ++group) {
    for (std::uint64_t bits = std::exchange(present_[group], 0); bits != 0; bits &= bits - 1) {
      const auto topic = static_cast<Topic>((group * kGroup) + std::countr_zero(bits));
      if (const Count count = std::exchange(counts_[topic], 0); count != 0) rows.push(topic, count);
      weights_[topic] = 0;
    }
  }
  rows.end_row();
  std::fill(mass_by_group_.begin(), mass_by_group_.end(), 0);
  mass_ = 0;
  filter_ = {};
}

// Two of the buckets: the outer row's counts times the inner prior, then prior times prior.
Topic OuterRow::find_in_prior(double point, Topic own, const TopicScales& scales) const {
  const auto none = static_cast<Topic>(scales.topics());
  const double own_mass = scales[own].token_mass;

  if (point < mass_ - own_mass) {
    for (std::size_t group = 0; group < present_.size(); ++group) {
      const double mass = mass_by_group_[group] - (group == own / kGroup ? own_mass : 0);
      if (point >= mass) {
        point -= mass;
        continue;
      }
      for (std::uint64_t bits = present_[group]; bits != 0; bits &= bits - 1) {
        const auto topic = static_cast<Topic>((group * kGroup) + std::countr_zero(bits));
        point -= (counts_[topic] - (topic == own ? 1 : 0)) * scales[topic].token_mass;
        if (point < 0) return topic;
      }
      break;
    }
    return none;
  }

  point -= mass_ - own_mass;
  const std::vector<double>& smoothing = scales.smoothing_by_group();
  std::size_t group = 0;
  for (; group + 1 < smoothing.size() && point >= smoothing[group]; ++group) point -= smoothing[group];
  for (std::size_t topic = group * kGroup; topic < std::min((group + 1) * kGroup, scales.topics()); ++topic) {
    point -= scales.smoothing(static_cast<Topic>(topic));
    if (point < 0) return static_cast<Topic>(topic);
  }
  return none;
}

}  // namespace lyre::cpu
