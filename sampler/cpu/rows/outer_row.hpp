#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "core/count_rows.hpp"
#include "cpu/huge_vector.hpp"
#include "cpu/rows/outer_levels.hpp"
#include "cpu/topic_scales.hpp"

namespace lyre::cpu {

/// An outer row, unpacked for a run of its tokens. Opening and closing one takes time in proportion to its
/// entries, not to K.
class OuterRow {
 public:
  /// A bit for each topic modulo 1,024, set if the row has such a topic. It fits two vector registers.
  using Filter = std::array<std::uint64_t, 16>;

  /// The row must be empty, as a new one is.
  void open(const CountRows& rows, std::size_t row, const TopicScales& scales);
  /// Writes the row's entries from `units` on and returns their end. It is then empty again. `room` is
  /// scratch for K + 1 topics.
  CountRows::Unit* close(CountRows::Unit* units, unsigned topic_bits, Topic* room);
  /// Only empties it.
  void drop(Topic* room);

  /// outer_k * bound_k by topic, and zero from topic K to the end of its group.
  [[nodiscard]] const float* weights() const { return weights_.data(); }
  [[nodiscard]] Count count(Topic topic) const { return counts_[topic]; }
  /// How often move() has been called.
  [[nodiscard]] std::uint64_t moves() const { return moves_; }
  [[nodiscard]] const Filter& filter() const { return filter_; }

  /// Dense sampling reads and changes only the counts, which are padded with zeros. It must mark() new
  /// topics.
  [[nodiscard]] Count* counts() { return counts_.data(); }
  void mark(Topic topic) { present_[topic / kGroup] |= bit(topic); }
  /// Given a bit for each topic of the first group.
  void mark_first(std::uint64_t topics) { present_[0] |= topics; }
  [[nodiscard]] OuterLevels& levels() { return levels_; }

  /// Moves a token, and keeps the weights, the filter and the masses true.
  void move(Topic from, Topic to, const TopicScales& scales) {
    const TopicScales::Scale& lost = scales[from];
    const TopicScales::Scale& gained = scales[to];
    weights_[to] = static_cast<float>(++counts_[to]) * gained.bound;
    const Count left = --counts_[from];
    weights_[from] = static_cast<float>(left) * lost.bound;
    mass_by_group_[to / kGroup] += gained.token_mass;
    mass_by_group_[from / kGroup] -= lost.token_mass;
    mass_ += gained.token_mass - lost.token_mass;
    mark(to);
    ++moves_;
    filter_[to / kGroup % filter_.size()] |= bit(to);
    if (present_.size() <= filter_.size()) {
      filter_[from / kGroup] = present_[from / kGroup] ^= std::uint64_t{left == 0} << (from % kGroup);
    } else if (left == 0) {
      forget(from);
    }
  }

  /// Follows TopicScales::renew.
  void rescale(Topic topic, double old_token_mass, const TopicScales& scales) {
    const double gain = counts_[topic] * (scales[topic].token_mass - old_token_mass);
    mass_by_group_[topic / kGroup] += gain;
    mass_ += gain;
    weights_[topic] = static_cast<float>(counts_[topic]) * scales[topic].bound;
    levels_.update(counts_.data(), topic, scales);
  }

  /// The sum of inner_prior_k * (outer_k + outer_prior_k) * bound_k, without one token of topic `own`.
  [[nodiscard]] double prior_mass(Topic own, const TopicScales& scales) const {
    return mass_ - scales[own].token_mass + scales.smoothing();
  }
  /// The group of topics under a point of that sum, and how far into the group's mass the point is.
  [[nodiscard]] std::pair<std::size_t, float> find_group(double point, Topic own,
                                                         const TopicScales& scales) const {
    const double* const smoothing = scales.smoothing_by_group().data();
    const std::array<double, 2> own_mass{0, scales[own].token_mass};
    const double* const masses = mass_by_group_.data();
    const std::size_t groups = mass_by_group_.size();
    constexpr std::size_t kGroupsInBlock = 16;
    std::size_t first = 0;
    for (; first + kGroupsInBlock < groups; first += kGroupsInBlock) {
      std::array<double, 4> sums{-own_mass[(own / kGroup) - first < kGroupsInBlock ? 1 : 0]};
      for (std::size_t index = 0; index < kGroupsInBlock; ++index)
        sums[index % sums.size()] += masses[first + index] + smoothing[first + index];
      const double mass = (sums[0] + sums[2]) + (sums[1] + sums[3]);
      if (point < mass) break;
      point -= mass;
    }
    // Within a block, no branch depends on the masses.
    std::size_t found = first;
    double rest = point;
    for (std::size_t group = first; group + 1 < std::min(first + kGroupsInBlock, groups); ++group) {
      point -= masses[group] + smoothing[group] - own_mass[group == own / kGroup ? 1 : 0];
      found += point >= 0 ? 1 : 0;
      // As integers, negative numbers are the larger.
      rest = std::bit_cast<double>(
          std::min(std::bit_cast<std::uint64_t>(rest), std::bit_cast<std::uint64_t>(point)));
    }
    return {found, static_cast<float>(rest)};
  }

 private:
  /// Lists the marked topics in `room`, and clears the marks and the masses.
  std::span<const Topic> take_topics(Topic* room);

  static std::uint64_t bit(Topic topic) { return std::uint64_t{1} << (topic % kGroup); }

  void forget(Topic topic) {
    present_[topic / kGroup] &= ~bit(topic);
    const std::size_t word = topic / kGroup % filter_.size();
    std::uint64_t bits = 0;
    for (std::size_t group = word; group < present_.size(); group += filter_.size()) bits |= present_[group];
    filter_[word] = bits;
  }

  alignas(64) Filter filter_{};
  HugeVector<float> weights_;
  HugeVector<Count> counts_;
  std::vector<std::uint64_t> present_;  ///< A bit for each topic with a count, in whole filters.
  // Sums of count * token_mass. The terms have a float's digits, so in a double they cancel without drift.
  std::vector<double> mass_by_group_;
  double mass_ = 0;
  std::uint64_t moves_ = 0;
  OuterLevels levels_;
};

}  // namespace lyre::cpu
