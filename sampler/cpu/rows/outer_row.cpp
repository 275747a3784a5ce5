#include "cpu/rows/outer_row.hpp"

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

namespace lyre::cpu {

void OuterRow::open(const CountRows& rows, std::size_t row, const TopicScales& scales) {
  if (counts_.empty()) {
    weights_.resize(scales.topics() + kBlock);
    counts_.resize(scales.topics() + kPadding);
    present_.resize(scales.smoothing_by_group().size());
    mass_by_group_.resize(present_.size());
  }
  // Everything is in registers: in a large job this takes as long as the draws do.
  Count* const counts = counts_.data();
  float* const weights = weights_.data();
  std::uint64_t* const present = present_.data();
  double* const mass_by_group = mass_by_group_.data();
  const TopicScales::Scale* const scale = &scales[0];
  double mass = 0;
  rows.for_each(row, [&](Topic topic, Count count) {
    counts[topic] = count;
    weights[topic] = static_cast<float>(count) * scale[topic].bound;
    mass_by_group[topic / kGroup] += count * scale[topic].token_mass;
    mass += count * scale[topic].token_mass;
    present[topic / kGroup] |= bit(topic);
    filter_[topic / kGroup % filter_.size()] |= bit(topic);
  });
  mass_ = mass;
}

template <typename Visit>
void OuterRow::drain(Visit visit) {
  Count* const counts = counts_.data();
  float* const weights = weights_.data();
  const std::span<std::uint64_t> present(present_);
  for (std::size_t group = 0; group < present.size(); ++group) {
    for (std::uint64_t bits = std::exchange(present[group], 0); bits != 0; bits &= bits - 1) {
      const auto topic = static_cast<Topic>((group * kGroup) + std::countr_zero(bits));
      visit(topic, std::exchange(counts[topic], 0));
      weights[topic] = 0;
    }
  }
  std::ranges::fill(mass_by_group_, 0);
  filter_ = {};
}

CountRows::Unit* OuterRow::close(CountRows::Unit* units, unsigned topic_bits) {
  drain([&](Topic topic, Count count) {
    if (count != 0)
      CountRows::encode(topic_bits, topic, count, [&](CountRows::Unit unit) { *units++ = unit; });
  });
  return units;
}

void OuterRow::drop() {
  drain([](Topic /*topic*/, Count /*count*/) {});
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
