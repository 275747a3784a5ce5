#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/priors.hpp"
#include "core/types.hpp"

namespace lyre {

/// One word's weights above zero, by rising topic.
struct WeightRow {
  std::span<const Topic> topics;
  std::span<const float> weights;
};

/// Fitted topics, whatever fitted them:
///
///     p(word | topic) = (weight + beta) / (the topic's total weight + V beta)
///
/// For LDA a weight is a count, or the mean of several. A holder may leave out the rows that it does not
/// need.
class TopicWeights {
 public:
  TopicWeights(Priors priors, std::vector<double> totals, std::size_t vocabulary_size)
      : priors_(std::move(priors)), totals_(std::move(totals)), extents_(vocabulary_size) {}

  [[nodiscard]] const Priors& priors() const { return priors_; }
  [[nodiscard]] std::uint32_t topics() const { return priors_.topics(); }
  [[nodiscard]] std::size_t words() const { return extents_.size(); }
  [[nodiscard]] const std::vector<double>& totals() const { return totals_; }
  /// The denominator above.
  [[nodiscard]] double mass(std::size_t topic) const {
    return totals_[topic] + (priors_.beta * static_cast<double>(words()));
  }
  [[nodiscard]] WeightRow row(WordId word) const {
    const auto [first, size] = extents_[word];
    return {.topics = std::span(topics_).subspan(first, size),
            .weights = std::span(weights_).subspan(first, size)};
  }

  void reserve(std::size_t entries) {
    topics_.reserve(entries);
    weights_.reserve(entries);
  }
  /// Adds to the row being written.
  void push(Topic topic, float weight) {
    topics_.push_back(topic);
    weights_.push_back(weight);
  }
  /// Rows may come in any order.
  void end_row(WordId word) {
    extents_[word] = {.first = row_start_, .size = topics_.size() - row_start_};
    row_start_ = topics_.size();
  }

 private:
  struct Extent {
    std::size_t first = 0;
    std::size_t size = 0;
  };

  Priors priors_;
  std::vector<double> totals_;
  std::vector<Extent> extents_;
  std::vector<Topic> topics_;
  std::vector<float> weights_;
  std::size_t row_start_ = 0;
};

}  // namespace lyre
