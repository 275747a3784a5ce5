#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "core/types.hpp"
#include "cpu/rows/sparse_rows.hpp"
#include "cpu/tokens.hpp"

namespace lyre::cpu {

/// Topics in a group; masses are summed by group so that a draw need not scan every topic.
inline constexpr std::size_t kGroup = 64;

/// The factor 1 / (n_k + V beta), the only part of a draw that tokens of different words and documents
/// share.
///
/// Draws are proposed with an upper bound on it, 1 / (floor_k + V beta) for a floor a little under n_k, and
/// accepted with the ratio of the true factor to the bound. That is rejection sampling, so the result is
/// exact; under one proposal in a hundred fails. In return the bound stands still while n_k wanders, and
/// several tokens can be worked on at once.
class TopicScales {
 public:
  struct Scale {
    float bound;
    std::int32_t excess;  ///< n_k - floor_k.
    double token_mass;    ///< inner_prior_k * bound: what each token of an outer row adds to its bucket.
  };

  void reset(const RowPriors& priors, const TopicTotals& totals) {
    priors_ = &priors;
    const std::size_t topics = totals.size();
    floors_.resize(topics);
    scales_.resize(topics + 1);
    scales_.back() = {.bound = 1, .excess = kNeverAccepted, .token_mass = 0};
    bounds_.resize(topics + kPadding);
    prior_weights_.resize(topics + kPadding);
    sums_.by_group.resize((topics + kGroup - 1) / kGroup);
    float largest = 0;
    sums_.smoothing = 0;
    for (std::size_t first = 0; first < topics; first += kGroup) {
      double sum = 0;
      for (std::size_t topic = first; topic < std::min(first + kGroup, topics); ++topic) {
        set(static_cast<Topic>(topic), totals[topic]);
        largest = std::max(largest, over_mass_weight(topic));
        sum += smoothing(static_cast<Topic>(topic));
      }
      sums_.by_group[first / kGroup] = sum;
      sums_.smoothing += sum;
    }
    sums_.largest_ratio = largest;
    sums_at_reset_ = sums_;
    renewed_.clear();
  }

  /// Goes back to exactly what reset() made of `totals`, and adds what had changed since to `changes`.
  void revert(const TopicTotals& totals, std::span<Count> changes) {
    for (const Topic topic : renewed_) {
      changes[topic] += static_cast<Count>(total(topic) - totals[topic]);
      set(topic, totals[topic]);
    }
    renewed_.clear();
    sums_ = sums_at_reset_;
    for (std::size_t topic = 0; topic < totals.size(); ++topic) {
      const auto excess = static_cast<std::int32_t>(totals[topic] - floors_[topic]);
      changes[topic] += std::exchange(scales_[topic].excess, excess) - excess;
    }
  }

  [[nodiscard]] std::size_t topics() const { return floors_.size(); }
  [[nodiscard]] const RowPriors& priors() const { return *priors_; }
  [[nodiscard]] const Scale& operator[](Topic topic) const { return scales_[topic]; }
  [[nodiscard]] std::int64_t total(Topic topic) const { return floors_[topic] + scales_[topic].excess; }

  /// By topic, and padded with zeros.
  [[nodiscard]] const float* bounds() const { return bounds_.data(); }
  /// outer_prior_k * bound_k, likewise.
  [[nodiscard]] const float* prior_weights() const { return prior_weights_.data(); }
  /// At least the largest ratio of those to RowPriors::mass_weights.
  [[nodiscard]] float largest_ratio() const { return sums_.largest_ratio; }

  /// The mass of the product of the two priors, for one topic, by group, and in all.
  [[nodiscard]] double smoothing(Topic topic) const {
    return static_cast<double>(priors_->inner[topic]) * prior_weights_[topic];
  }
  [[nodiscard]] const std::vector<double>& smoothing_by_group() const { return sums_.by_group; }
  [[nodiscard]] double smoothing() const { return sums_.smoothing; }

  /// How far n_k + V beta may exceed its floor, as a share, for a uniform draw from [0, 1) to accept it.
  /// The half step keeps this finite, so that the topic that marks spare slots is never accepted.
  static float tolerance(float uniform) { return (1 - uniform) / (uniform + 0x1p-25F); }

  /// The topic totals, as each draw changes them.
  struct Totals {
    /// Takes a token out, and says whether the topic's bound may need renewing before the next proposals.
    [[nodiscard]] bool take(Topic topic) const { return --scales[topic].excess < kLanesInFlight; }
    [[nodiscard]] bool accepts(Topic topic, float tolerance) const {
      return static_cast<float>(scales[topic].excess) * scales[topic].bound <= tolerance;
    }
    void put(Topic topic) const { ++scales[topic].excess; }

    Scale* scales;
  };
  Totals totals() { return {scales_.data()}; }

  /// Whether one token from each lane could take n_k under its floor, or too many proposals fail.
  [[nodiscard]] bool needs_renewing(Topic topic) const {
    const Scale& scale = scales_[topic];
    if (scale.excess < kLanesInFlight) return floors_[topic] > 0;
    return static_cast<float>(scale.excess - (4 * kLanesInFlight)) * scale.bound > 2 * kSlack;
  }

  /// Sets a topic's floor a little under its total.
  void renew(Topic topic) {
    const double before = smoothing(topic);
    set(topic, total(topic));
    sums_.largest_ratio = std::max(sums_.largest_ratio, over_mass_weight(topic));
    sums_.by_group[topic / kGroup] += smoothing(topic) - before;
    sums_.smoothing += smoothing(topic) - before;
    renewed_.push_back(topic);
  }

 private:
  struct Sums {
    float largest_ratio = 0;
    double smoothing = 0;
    std::vector<double> by_group;
  };

  [[nodiscard]] float over_mass_weight(std::size_t topic) const {
    return priors_->mass_weights.empty()
               ? 0
               : prior_weights_[topic] / static_cast<float>(priors_->mass_weights[topic]);
  }

  void set(Topic topic, std::int64_t tokens) {
    const double slack = std::min(kSlack * (static_cast<double>(tokens) + priors_->beta_sum), kMostSlack);
    const std::int64_t excess = std::min(tokens, (2 * kLanesInFlight) + static_cast<std::int64_t>(slack));
    floors_[topic] = tokens - excess;
    const float bound = 1 / static_cast<float>(static_cast<double>(tokens - excess) + priors_->beta_sum);
    scales_[topic] = {.bound = bound,
                      .excess = static_cast<std::int32_t>(excess),
                      .token_mass = priors_->inner[topic] * bound};
    bounds_[topic] = bound;
    prior_weights_[topic] = priors_->outer[topic] * bound;
  }

  static constexpr std::int32_t kLanesInFlight = kLanes;
  static constexpr std::int32_t kNeverAccepted = 1 << 30;
  static constexpr float kSlack = 1.0F / 512;
  static constexpr double kMostSlack = 1 << 20;

  const RowPriors* priors_ = nullptr;
  TopicTotals floors_;
  HugeVector<Scale> scales_;
  HugeVector<float> bounds_;
  HugeVector<float> prior_weights_;
  Sums sums_;
  Sums sums_at_reset_;
  std::vector<Topic> renewed_;  ///< Since the reset.
};

}  // namespace lyre::cpu
