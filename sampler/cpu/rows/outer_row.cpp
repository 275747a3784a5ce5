#include "cpu/rows/outer_row.hpp"

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

#include "cpu/rows/quick_entries.hpp"

namespace lyre::cpu {

void OuterRow::open(const CountRows& rows, std::size_t row, const TopicScales& scales) {
  if (counts_.empty()) {
    weights_.resize(scales.topics() + kPadding);
    counts_.resize(scales.topics() + kPadding);
    mass_by_group_.resize(scales.smoothing_by_group().size());
    present_.resize((mass_by_group_.size() + filter_.size() - 1) / filter_.size() * filter_.size());
  }
  // In a large job, opening and closing take as long as the draws do. So a group's sums are carried in
  // registers, without a branch, and memory is only written.
  Count* const counts = counts_.data();
  float* const weights = weights_.data();
  std::uint64_t* const present = present_.data();
  double* const mass_by_group = mass_by_group_.data();
  const TopicScales::Scale* const scale = &scales[0];
  static constexpr std::array<double, 2> kZeroOrOne{0, 1};
  double mass = 0;
  double group_mass = 0;
  std::uint64_t group_bits = 0;
  std::size_t group = 0;
  for_each_quickly(rows.units(row), rows.topic_bits(), [&](Topic topic, Count count) {
    const std::uint64_t same =
        0 - static_cast<std::uint64_t>(std::exchange(group, topic / kGroup) == topic / kGroup);
    const double entry_mass = count * scale[topic].token_mass;
    counts[topic] = count;
    weights[topic] = static_cast<float>(count) * scale[topic].bound;
    mass += entry_mass;
    mass_by_group[group] = group_mass = (group_mass * kZeroOrOne[same & 1U]) + entry_mass;
    present[group] = group_bits = (group_bits & same) | bit(topic);
  });
  mass_ = mass;
  levels_.forget();
  filter_ = {};
  for (std::size_t first = 0; first < present_.size(); first += filter_.size()) {
    for (std::size_t word = 0; word < filter_.size(); ++word) filter_[word] |= present[first + word];
  }
}

CountRows::Unit* OuterRow::close(CountRows::Unit* units, unsigned topic_bits, Topic* room) {
  Count* const counts = counts_.data();
  float* const weights = weights_.data();
  for (const Topic topic : take_topics(room)) {
    weights[topic] = 0;
    if (const Count count = std::exchange(counts[topic], 0); count != 0) [[likely]]
      units = write_quickly(units, topic_bits, topic, count);
  }
  return units;
}

void OuterRow::drop(Topic* room) {
  for (const Topic topic : take_topics(room)) {
    weights_[topic] = 0;
    counts_[topic] = 0;
  }
}

std::span<const Topic> OuterRow::take_topics(Topic* room) {
  constexpr std::uint64_t kLastBit = std::uint64_t{1} << (kGroup - 1);
  Topic* end = room;
  const std::span<std::uint64_t> present = std::span(present_).first(mass_by_group_.size());
  for (std::size_t group = 0; group < present.size(); ++group) {
    // Four at a time, whether or not there are so many: the end of a loop is often mispredicted.
    for (std::uint64_t bits = std::exchange(present[group], 0); bits != 0;) {
      for (int turn = 0; turn < 4; ++turn) {
        *end = static_cast<Topic>((group * kGroup) + std::countr_zero(bits | kLastBit));
        end += bits != 0 ? 1 : 0;
        bits &= bits - 1;
      }
    }
  }
  std::ranges::fill(mass_by_group_, 0);
  return {room, end};
}

}  // namespace lyre::cpu
