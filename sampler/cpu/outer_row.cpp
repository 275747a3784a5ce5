#include "cpu/outer_row.hpp"

#include <algorithm>

namespace lyre::cpu {

void OuterRow::reset(const TopicScales& scales) {
  const std::size_t topics = scales.topics();
  weights_.assign(topics + kBlock, 0);
  for (std::size_t topic = 0; topic < topics; ++topic) {
    weights_[topic] = scales[static_cast<Topic>(topic)].empty_weight;
  }
  counts_.assign(topics, 0);
  present_.assign(scales.smoothing_by_group().size(), 0);
  mass_by_group_.assign(present_.size(), 0);
  mass_ = 0;
}

void OuterRow::open(const CountRows& rows, std::size_t row, const TopicScales& scales) {
  rows.for_each(row, [&](Topic topic, Count count) {
    set(topic, count, scales);
    add_mass(topic, count * static_cast<double>(scales[topic].token_mass));
    mark(topic);
  });
}

void OuterRow::close(CountRows& rows, const TopicScales& scales) {
  for (std::size_t group = 0; group < present_.size(); ++group) {
    if (present_[group] == 0) continue;
    for (std::uint64_t bits = std::exchange(present_[group], 0); bits != 0; bits &= bits - 1) {
      const auto topic = static_cast<Topic>((group * kGroup) + std::countr_zero(bits));
      if (const Count count = std::exchange(counts_[topic], 0); count != 0) rows.push(topic, count);
      weights_[topic] = scales[topic].empty_weight;
    }
    mass_by_group_[group] = 0;
  }
  mass_ = 0;
  rows.end_row();
}

// SparseLDA's two small buckets: the outer row's counts times the inner prior, then prior times prior.
Topic OuterRow::draw_from_prior(double uniform, Topic taken, const TopicScales& scales) const {
  const auto none = static_cast<Topic>(scales.topics());
  const double taken_mass = scales[taken].token_mass;
  double rest = uniform * prior_mass(taken, scales);

  if (rest < mass_ - taken_mass) {
    for (std::size_t group = 0; group < present_.size(); ++group) {
      const double mass = mass_by_group_[group] - (group == taken / kGroup ? taken_mass : 0);
      if (rest >= mass) {
        rest -= mass;
        continue;
      }
      for (std::uint64_t bits = present_[group]; bits != 0; bits &= bits - 1) {
        const auto topic = static_cast<Topic>((group * kGroup) + std::countr_zero(bits));
        rest -= counts_[topic] * static_cast<double>(scales[topic].token_mass);
        if (rest < 0) return topic;
      }
      break;
    }
    return none;
  }

  rest -= mass_ - taken_mass;
  const std::vector<double>& smoothing = scales.smoothing_by_group();
  std::size_t group = 0;
  for (; group + 1 < smoothing.size() && rest >= smoothing[group]; ++group) rest -= smoothing[group];
  for (std::size_t topic = group * kGroup; topic < std::min((group + 1) * kGroup, scales.topics()); ++topic) {
    rest -= scales.smoothing(static_cast<Topic>(topic));
    if (rest < 0) return static_cast<Topic>(topic);
  }
  return none;
}

}  // namespace lyre::cpu
