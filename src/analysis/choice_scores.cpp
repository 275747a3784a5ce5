#include "analysis/choice_scores.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "analysis/coherence.hpp"
#include "analysis/topic_measures.hpp"

namespace lyre {
namespace {

/// Of p(word | topic), rising. They are the roots of the eigenvalues of its product with itself.
Eigen::ArrayXd singular_values(const TopicWeights& weights) {
  Eigen::MatrixXd products = Eigen::MatrixXd::Zero(weights.topics(), weights.topics());
  for (WordId word = 0; word < weights.words(); ++word) {
    const WeightRow row = weights.row(word);
    for (std::size_t one = 0; one < row.topics.size(); ++one) {
      double* const column = &products(0, row.topics[one]);
      for (std::size_t other = one; other < row.topics.size(); ++other)
        column[row.topics[other]] += double{row.weights[one]} * row.weights[other];
    }
  }
  const double beta = weights.priors().beta;
  for (std::uint32_t one = 0; one < weights.topics(); ++one) {
    for (std::uint32_t other = one; other < weights.topics(); ++other) {
      products(other, one) = (products(other, one) + (beta * (weights.totals()[one] + weights.mass(other)))) /
                             (weights.mass(one) * weights.mass(other));
    }
  }
  const Eigen::ArrayXd squares =
      Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>(products, Eigen::EigenvaluesOnly).eigenvalues();
  // Topics that are alike leave a value that is lost in rounding.
  return squares.max(squares.maxCoeff() * std::numeric_limits<double>::epsilon()).sqrt();
}

}  // namespace

std::optional<double> arun_2010(const Model& model, const RunDocuments& documents, int threads) {
  constexpr std::uint32_t kMostTopics = 2000;
  if (model.weights.topics() > kMostTopics) return std::nullopt;
  std::vector<double> sizes(model.weights.topics(), std::numeric_limits<double>::epsilon());
  documents.visit_fitted(model, threads, [&](const FittedDocument& document) {
    if (document.words.empty()) return;
    const double scale =
        static_cast<double>(document.words.size()) /
        std::accumulate(document.tokens.begin(), document.tokens.end(), document.priors->alpha_sum());
    for (std::size_t topic = 0; topic < sizes.size(); ++topic)
      sizes[topic] += scale * (document.tokens[topic] + document.priors->alpha[topic]);
  });
  std::ranges::sort(sizes);
  const double all_sizes = std::reduce(sizes.begin(), sizes.end());
  const Eigen::ArrayXd values = singular_values(model.weights);
  const double all_values = values.sum();
  double divergence = 0;
  for (std::uint32_t topic = 0; topic < sizes.size(); ++topic) {
    const double value = values[topic] / all_values;
    const double size = sizes[topic] / all_sizes;
    divergence += (value - size) * std::log(value / size);
  }
  return divergence;
}

std::optional<double> cao_juan_2009(const TopicWeights& weights) {
  const double topics = weights.topics();
  if (topics < 2) return std::nullopt;
  // The cosines of all pairs add up to the squared length of the sum of the unit vectors.
  const double beta = weights.priors().beta;
  std::vector<double> lengths(weights.topics(), beta * beta * static_cast<double>(weights.words()));
  for (WordId word = 0; word < weights.words(); ++word) {
    const WeightRow row = weights.row(word);
    for (std::size_t at = 0; at < row.topics.size(); ++at)
      lengths[row.topics[at]] += row.weights[at] * (row.weights[at] + (2 * beta));
  }
  double smoothing = 0;
  for (double& length : lengths) {
    length = std::sqrt(length);
    smoothing += beta / length;
  }
  double square = 0;
  for (WordId word = 0; word < weights.words(); ++word) {
    const WeightRow row = weights.row(word);
    double sum = smoothing;
    for (std::size_t at = 0; at < row.topics.size(); ++at) sum += row.weights[at] / lengths[row.topics[at]];
    square += sum * sum;
  }
  return (square - topics) / (topics * (topics - 1));
}

std::optional<double> mimno_2011(const Model& model, const RunDocuments& documents, int threads) {
  constexpr std::size_t kTopWords = 20;
  constexpr std::size_t kBestTopics = 5;
  const std::vector<WordList> topics = words_by_topic(model.weights, kTopWords, threads);
  SharedCooccurrence counter(topics, {}, threads);
  documents.visit_words(model, {.threads = counter.threads()},
                        [&](const Shard& shard, const StringTable& /*ids*/, int thread) {
                          counter.add(shard, 0, shard.documents(), thread);
                        });
  Communicator alone = Communicator::alone();
  const Cooccurrence counts = std::move(counter).sum(alone);
  std::vector<std::optional<double>> scores;
  scores.reserve(topics.size());
  for (const WordList& topic : topics) scores.push_back(counts.u_mass_of_counts(topic));
  std::ranges::sort(scores, std::greater());
  return mean_of(std::span(scores).first(std::min(scores.size(), kBestTopics)));
}

}  // namespace lyre
