#include "analysis/word_ranking.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "core/parallel.hpp"
#include "lyre/error.hpp"

namespace lyre {
namespace {

constexpr double kUsualLambda = 0.6;

/// The rank among `all`, from 1 and rising, of each of `some`, which are among them. Ties share their mean.
std::vector<double> mean_ranks(std::span<const double> some, std::span<const double> all) {
  std::vector<double> levels(some.begin(), some.end());
  std::ranges::sort(levels);
  const auto level_of = [&](double value) {
    return static_cast<std::size_t>(std::ranges::lower_bound(levels, value) - levels.begin());
  };
  std::vector<double> up_to(levels.size());
  std::vector<double> tied(levels.size());
  for (const double value : all) {
    const std::size_t level = level_of(value);
    if (level == levels.size()) continue;
    ++up_to[level];
    if (levels[level] == value) ++tied[level];
  }
  std::partial_sum(up_to.begin(), up_to.end(), up_to.begin());
  std::vector<double> ranks;
  ranks.reserve(some.size());
  for (const double value : some) ranks.push_back(up_to[level_of(value)] - ((tied[level_of(value)] - 1) / 2));
  return ranks;
}

/// The harmonic mean of a word's ranks by frequency and by exclusivity (Bischof and Airoldi, 2012). A rare
/// word is exclusive by chance, so its exclusivity is shrunk towards 1 / K by James and Stein's rule.
class Frex {
 public:
  explicit Frex(const Model& model) : weights_(&model.weights) {
    const double beta = weights_->priors().beta;
    const double even = 1.0 / weights_->topics();
    double bare_sum = 0;
    double bare_squares = 0;
    for (std::size_t topic = 0; topic < weights_->topics(); ++topic) {
      bare_sum += beta / weights_->mass(topic);
      bare_squares += std::pow(beta / weights_->mass(topic), 2);
    }
    for (WordId word = 0; word < weights_->words(); ++word) {
      const WeightRow row = weights_->row(word);
      double sum = bare_sum;
      double squares = bare_squares;
      for (std::size_t at = 0; at < row.topics.size(); ++at) {
        const double mass = weights_->mass(row.topics[at]);
        sum += row.weights[at] / mass;
        squares += row.weights[at] * (row.weights[at] + (2 * beta)) / (mass * mass);
      }
      squares /= sum * sum;
      const double spread = (static_cast<double>(model.frequencies[word]) - 1) * (squares - even);
      const double shrink =
          model.frequencies[word] > 1 && spread > 0 ? std::min((1 - squares) / spread, 1.0) : 1;
      lines_.push_back({.floor = shrink * even, .slope = (1 - shrink) / sum});
    }
  }

  [[nodiscard]] std::vector<double> scores(std::size_t topic, const WordList& words) const {
    const double per_token = 1 / weights_->mass(topic);
    const auto exclusivity = [&](WordId word, double weight) {
      return lines_[word].floor + (lines_[word].slope * (weight + weights_->priors().beta) * per_token);
    };
    std::vector<double> all(lines_.size());
    for (WordId word = 0; word < all.size(); ++word) all[word] = exclusivity(word, 0);
    std::vector<double> frequent;
    std::vector<double> exclusive;
    for (const auto& [word, weight] : words) {
      frequent.push_back(weight);
      exclusive.push_back(all[word] = exclusivity(word, weight));
    }
    const auto absent = static_cast<double>(all.size() - words.size());
    std::vector<double> scores = mean_ranks(exclusive, all);
    std::ranges::transform(
        scores, mean_ranks(frequent, frequent), scores.begin(),
        [&](double own, double often) { return 2 / ((1 / own) + (1 / (absent + often))); });
    return scores;
  }

 private:
  /// A word's exclusivity, as a function of p(word | topic).
  struct Line {
    double floor;
    double slope;
  };
  const TopicWeights* weights_;
  std::vector<Line> lines_;
};

/// Ties keep their order.
WordList best_scored(const WordList& words, std::span<const double> scores, std::size_t most) {
  std::vector<std::size_t> order(words.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t at) { return scores[at]; });
  WordList best;
  for (const std::size_t at : std::span(order).first(std::min(most, order.size()))) best.push_back(words[at]);
  return best;
}

}  // namespace

std::vector<double> word_totals(const TopicWeights& weights) {
  std::vector<double> totals(weights.words());
  for (WordId word = 0; word < totals.size(); ++word) {
    const WeightRow row = weights.row(word);
    totals[word] = std::accumulate(row.weights.begin(), row.weights.end(), 0.0);
  }
  return totals;
}

std::vector<WordList> ranked_words(const Model& model, std::string_view ranking, std::size_t most,
                                   int threads) {
  if (std::ranges::count(kWordRankings, ranking) == 0)
    throw InputError(
        fmt::format("rank must be one of {}, not '{}'", fmt::join(kWordRankings, ", "), ranking));
  if (ranking == "frequency") return words_by_topic(model.weights, most, threads);
  std::vector<WordList> topics = words_by_topic(model.weights, SIZE_MAX, threads);
  const auto rank_by = [&](const auto& scores_of) {
    parallel_for(threads, topics.size(), [&](std::size_t topic, int /*thread*/) {
      topics[topic] = best_scored(topics[topic], scores_of(topic), most);
    });
  };
  if (ranking == "frex") {
    const Frex frex(model);
    rank_by([&](std::size_t topic) { return frex.scores(topic, topics[topic]); });
  } else {
    const std::vector<double> totals = word_totals(model.weights);
    rank_by([&](std::size_t topic) {
      std::vector<double> scores;
      for (const auto& [word, weight] : topics[topic])
        scores.push_back(relevance(kUsualLambda, std::log(double{weight}), std::log(totals[word])));
      return scores;
    });
  }
  return topics;
}

}  // namespace lyre
