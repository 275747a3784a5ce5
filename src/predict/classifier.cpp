#include "predict/classifier.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace lyre::predict {
namespace {

/// The hinge's objective settles long after its held-out scores.
constexpr double kHingeFoldTolerance = 0.01;
/// Lambda starts at 1 / (cost rows), and the cost rises while the held-out log loss falls by kLeastLossGain.
constexpr double kFirstHingeCost = 0.25;
constexpr double kFirstLogisticCost = 1;
constexpr double kCostStep = 4;
constexpr std::size_t kMostLambdas = 6;
constexpr double kLeastLossGain = 0.01;

/// From a score for each vector to one for each label.
void append_label_scores(std::span<const float> by_vector, std::vector<float>& by_label) {
  if (by_vector.size() == 1) by_label.push_back(0);
  by_label.insert(by_label.end(), by_vector.begin(), by_vector.end());
}

struct Softmax {
  std::size_t top;
  double mass = 0;        ///< Of all the labels, where the top one has 1.
  double mean_score = 0;  ///< Under the probabilities.

  Softmax(std::span<const float> scores, double sharpness)
      : top(std::ranges::max_element(scores) - scores.begin()) {
    for (const float score : scores) {
      const double odds = std::exp(static_cast<float>(sharpness) * (score - scores[top]));
      mass += odds;
      mean_score += odds * score;
    }
    mean_score /= mass;
  }
};

struct Validation {
  double lambda = 0;
  double sharpness = 0;
  double log_loss = 0;
  double accuracy = 0;
  std::vector<float> mean_weights{};
};

class CrossValidation {
 public:
  CrossValidation(Communicator& world, Products& products, const LabelledRows& rows, int threads)
      : world_(world),
        products_(products),
        rows_(rows),
        threads_(threads),
        all_rows_(static_cast<double>(world.allreduced<std::uint64_t>(rows.labels.size()))),
        weights_(rows.fold_count) {}

  [[nodiscard]] double all_rows() const { return all_rows_; }

  /// Each fold starts from its own weights for the last problem.
  Validation run(LinearProblem problem) {
    if (problem.loss == Loss::kHinge) problem.tolerance = std::max(problem.tolerance, kHingeFoldTolerance);
    Validation result{.lambda = problem.lambda};
    scores_.clear();
    truths_.clear();
    for (std::size_t fold = 0; fold < rows_.fold_count; ++fold) {
      fit_without(fold, problem);
      result.mean_weights.resize(weights_[fold].size());
      for (std::size_t at = 0; at < weights_[fold].size(); ++at) {
        result.mean_weights[at] += weights_[fold][at] / static_cast<float>(rows_.fold_count);
      }
    }
    // The log loss is convex in the sharpness.
    constexpr int kHalvings = 12;
    double low = 1e-3;
    double high = 1e3;
    for (int halving = 0; halving < kHalvings; ++halving) {
      result.sharpness = std::sqrt(low * high);
      const auto [log_loss, slope, accuracy] = means_at(result.sharpness);
      (slope < 0 ? low : high) = result.sharpness;
      result.log_loss = log_loss;
      result.accuracy = accuracy;
    }
    return result;
  }

 private:
  void fit_without(std::size_t fold, const LinearProblem& problem) {
    std::vector<std::int32_t> labels(rows_.labels.begin(), rows_.labels.end());
    for (std::size_t row = 0; row < labels.size(); ++row) {
      if (rows_.folds[row] == fold) labels[row] = kLeftOut;
    }
    std::vector<float>& weights = weights_[fold];
    weights = solve_linear(world_, products_, labels, problem, std::move(weights), threads_).weights;
    const std::vector<float> scores = scores_of(products_, weights);
    const std::size_t vectors = vectors_for(rows_.label_count);
    for (std::size_t row = 0; row < labels.size(); ++row) {
      if (labels[row] != kLeftOut) continue;
      append_label_scores(std::span(scores).subspan(row * vectors, vectors), scores_);
      truths_.push_back(rows_.labels[row]);
    }
  }

  /// The held-out log loss, its slope in the sharpness, and the accuracy.
  std::array<double, 3> means_at(double sharpness) {
    // As in Platt's scaling, the truth is a little in doubt: a few rows with no error are no ground for
    // certainty.
    const double doubt = 2 / (all_rows_ + 2);
    const std::size_t count = rows_.label_count;
    double log_loss = 0;
    double slope = 0;
    double right = 0;
#pragma omp parallel for num_threads(threads_) reduction(+ : log_loss, slope, right)
    for (std::size_t row = 0; row < truths_.size(); ++row) {
      const auto scores = std::span(scores_).subspan(row * count, count);
      const Softmax softmax(scores, sharpness);
      const double mean = std::accumulate(scores.begin(), scores.end(), 0.0) / static_cast<double>(count);
      const double truth = ((1 - doubt) * scores[truths_[row]]) + (doubt * mean);
      log_loss += std::log(softmax.mass) + (sharpness * (scores[softmax.top] - truth));
      slope += softmax.mean_score - truth;
      right += softmax.top == truths_[row] ? 1 : 0;
    }
    std::array means{log_loss / all_rows_, slope / all_rows_, right / all_rows_};
    world_.allreduce(means);
    return means;
  }

  Communicator& world_;
  Products& products_;
  const LabelledRows& rows_;
  int threads_;
  double all_rows_;
  std::vector<std::vector<float>> weights_;
  std::vector<float> scores_;  ///< Of the rows as they were held out, for each label.
  std::vector<std::size_t> truths_;
};

Validation choose_lambda(CrossValidation folds, LinearProblem problem, std::optional<double> stated,
                         Progress& progress) {
  const double cost = problem.loss == Loss::kHinge ? kFirstHingeCost : kFirstLogisticCost;
  problem.lambda = stated.value_or(1 / (cost * folds.all_rows()));
  Validation best;
  for (std::size_t trial = 0; trial < (stated ? 1 : kMostLambdas); ++trial, problem.lambda /= kCostStep) {
    Validation found = folds.run(problem);
    progress.note(fmt::format("lambda {:.3g}: held-out accuracy {:.4f}, log loss {:.4f}", found.lambda,
                              found.accuracy, found.log_loss));
    if (trial > 0 && found.log_loss >= (1 - kLeastLossGain) * best.log_loss) break;
    best = std::move(found);
  }
  return best;
}

}  // namespace

LabelGuess Classifier::guess(const SparseMatrix& features, std::size_t row) const {
  std::vector<float> by_vector(vectors_for(labels));
  for (std::size_t vector = 0; vector < by_vector.size(); ++vector) {
    double score = 0;
    for (std::uint64_t at = features.offsets[row]; at < features.offsets[row + 1]; ++at) {
      score += double{features.values[at]} * weights[(vector * features.width) + features.columns[at]];
    }
    by_vector[vector] = static_cast<float>(score);
  }
  std::vector<float> scores;
  append_label_scores(by_vector, scores);
  const Softmax softmax(scores, sharpness);
  return {.label = softmax.top, .confidence = 1 / softmax.mass};
}

ClassifierFit fit_classifier(Communicator& world, Products& products, const LabelledRows& rows,
                             const ClassifierOptions& options, int threads, Progress& progress) {
  LinearProblem problem{.loss = options.loss, .labels = rows.label_count, .tolerance = options.tolerance};
  Validation chosen = choose_lambda({world, products, rows, threads}, problem, options.lambda, progress);
  problem.lambda = chosen.lambda;
  LinearSolution solution =
      solve_linear(world, products, rows.labels, problem, std::move(chosen.mean_weights), threads);
  progress.note(
      fmt::format("all rows, lambda {:.6g}: objective {:.6g} after {} steps; no weights give under {:.6g}",
                  problem.lambda, solution.objective, solution.steps, solution.lower_bound));
  if (!solution.converged) {
    progress.warn("the solver stopped short of --tolerance; a larger --lambda converges sooner");
  }
  return {.classifier = {rows.label_count, std::move(solution.weights), chosen.sharpness},
          .lambda = chosen.lambda,
          .objective = solution.objective,
          .accuracy = chosen.accuracy};
}

}  // namespace lyre::predict
