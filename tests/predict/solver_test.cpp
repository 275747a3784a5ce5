#include <cmath>
#include <functional>
#include <numeric>

#include "../cuda/test_corpus.hpp"
#include "predict/bundle.hpp"
#include "predict/linear_solver.hpp"
#include "support/catch.hpp"
#include "support/job.hpp"

namespace lyre::predict {
namespace {

using ProductsMaker = std::function<std::unique_ptr<Products>(const SparseMatrix&, Storage)>;

std::unique_ptr<Products> products_on_cpu(const SparseMatrix& matrix, Storage storage) {
  return make_cpu_products(matrix, 2, storage);
}

std::unique_ptr<Products> products_on_gpu(const SparseMatrix& matrix, Storage storage) {
  test::require_gpu();
  return make_gpu_products(matrix, survey_gpus().gpus[0].device, storage);
}

/// Every seventh row and the second column are empty.
SparseMatrix random_sparse(std::size_t rows, std::size_t width, double density) {
  Random random(rows, Purpose::kGenerate);
  SparseMatrix matrix{.width = width};
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t column = 0; column < width && row % 7 != 3; ++column) {
      if (column != 1 && random.uniform() < density) matrix.push(column, (2 * random.uniform()) - 1);
    }
    matrix.end_row();
  }
  return matrix;
}

/// X in, or X' in, from the definition.
std::vector<double> plain_product(const SparseMatrix& matrix, bool transposed, const std::vector<double>& in,
                                  std::size_t vectors = 1) {
  std::vector<double> out((transposed ? matrix.width : matrix.rows()) * vectors);
  for (std::size_t row = 0; row < matrix.rows(); ++row) {
    for (std::size_t at = matrix.offsets[row]; at < matrix.offsets[row + 1]; ++at) {
      double* const to = &out[(transposed ? matrix.columns[at] : row) * vectors];
      const double* const from = &in[(transposed ? row : matrix.columns[at]) * vectors];
      const double value = matrix.values[at];
      for (std::size_t vector = 0; vector < vectors; ++vector) to[vector] += value * from[vector];
    }
  }
  return out;
}

template <typename Real>
double relative_error(const std::vector<Real>& found, const std::vector<double>& expected) {
  double errors = 0;
  double size = 0;
  for (std::size_t at = 0; at < expected.size(); ++at) {
    errors += std::pow(found.at(at) - expected[at], 2);
    size += std::pow(expected[at], 2);
  }
  return std::sqrt(errors / size);
}

double plain_loss(Loss loss, double margin) {
  return loss == Loss::kHinge ? std::max(0.0, 1 - margin) : std::log1p(std::exp(-margin));
}

double plain_slope(Loss loss, double margin) {
  if (loss == Loss::kHinge) return margin < 1 ? -1 : 0;
  return -1 / (1 + std::exp(margin));
}

void check_products(const ProductsMaker& make, const SparseMatrix& matrix, Storage storage,
                    std::size_t vectors) {
  CAPTURE(matrix.rows(), matrix.width, storage, vectors);
  const std::unique_ptr<Products> products = make(matrix, storage);
  Random random(vectors, Purpose::kGenerate);
  std::vector<float> weights(matrix.width * vectors);
  for (float& weight : weights) weight = static_cast<float>((4 * random.uniform()) - 2);
  const std::vector<double> scores = plain_product(matrix, false, {weights.begin(), weights.end()}, vectors);
  std::vector<float> by_row(scores.size(), NAN);
  products->multiply(weights, vectors, by_row);
  CHECK(relative_error(by_row, scores) < 1e-5);
  std::vector<float> by_column(weights.size(), NAN);
  products->multiply_transposed(by_row, vectors, by_column);
  CHECK(relative_error(by_column, plain_product(matrix, true, scores, vectors)) < 1e-4);

  std::vector<std::int32_t> labels(matrix.rows());
  for (std::int32_t& label : labels) label = static_cast<std::int32_t>(random.below(vectors + 2)) + kLeftOut;
  products->set_labels(labels);
  std::vector<std::int32_t> positives(vectors);
  std::iota(positives.rbegin(), positives.rend(), 0);
  for (const Loss loss : {Loss::kHinge, Loss::kLogistic}) {
    std::vector<double> losses(vectors);
    std::vector<double> slopes(scores.size());
    for (std::size_t at = 0; at < scores.size(); ++at) {
      if (labels[at / vectors] == kLeftOut) continue;
      const double sign = labels[at / vectors] == positives[at % vectors] ? 1 : -1;
      losses[at % vectors] += plain_loss(loss, sign * by_row[at]);
      slopes[at] = sign * plain_slope(loss, sign * by_row[at]);
    }
    std::vector<double> found(vectors, NAN);
    products->evaluate(loss, positives, weights, found, by_column);
    CHECK(relative_error(found, losses) < 1e-5);
    CHECK(relative_error(by_column, plain_product(matrix, true, slopes, vectors)) < 1e-4);
  }
}

void check_all_products(const ProductsMaker& make) {
  for (const Storage storage : {Storage::kDense, Storage::kSparse}) {
    for (std::size_t vectors = 0; vectors <= kMostVectors; vectors += 4) {
      check_products(make, random_sparse(61, 37, 0.4), storage, std::max<std::size_t>(vectors, 1));
    }
    // More rows than a slab has.
    check_products(make, random_sparse(70'000, 5, 0.5), storage, 1);
    check_products(make, random_sparse(9000, 6, 0.5), storage, 4);
  }
}

/// The least objective for one vector, by methods that share nothing with the bundle's: coordinate ascent on
/// the dual of the hinge loss, and gradient descent on the logistic.
struct PlainProblem {
  const SparseMatrix& matrix;
  std::vector<double> signs;
  LinearProblem problem;

  [[nodiscard]] double objective(const std::vector<double>& weights) const {
    const std::vector<double> scores = plain_product(matrix, false, weights);
    double sum = 0;
    for (std::size_t row = 0; row < signs.size(); ++row)
      sum += plain_loss(problem.loss, signs[row] * scores[row]);
    return (sum / static_cast<double>(signs.size())) +
           (problem.lambda / 2 * std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0));
  }

  [[nodiscard]] double least() const {
    std::vector<double> weights(matrix.width);
    std::vector<double> duals(signs.size());
    for (int pass = 0; pass < 300; ++pass) {
      if (problem.loss == Loss::kHinge) {
        for (std::size_t row = 0; row < signs.size(); ++row) ascend(row, duals[row], weights);
      } else {
        descend(weights);
      }
    }
    return objective(weights);
  }

  void ascend(std::size_t row, double& dual, std::vector<double>& weights) const {
    double score = 0;
    double squares = 1e-12;
    for (std::size_t at = matrix.offsets[row]; at < matrix.offsets[row + 1]; ++at) {
      score += matrix.values[at] * weights[matrix.columns[at]];
      squares += matrix.values[at] * matrix.values[at];
    }
    const double most = 1 / (problem.lambda * static_cast<double>(signs.size()));
    const double change = std::clamp(dual + ((1 - (signs[row] * score)) / squares), 0.0, most) - dual;
    dual += change;
    for (std::size_t at = matrix.offsets[row]; at < matrix.offsets[row + 1]; ++at) {
      weights[matrix.columns[at]] += change * signs[row] * matrix.values[at];
    }
  }

  void descend(std::vector<double>& weights) const {
    constexpr double kRate = 10;
    std::vector<double> slopes = plain_product(matrix, false, weights);
    for (std::size_t row = 0; row < signs.size(); ++row) {
      slopes[row] = signs[row] * plain_slope(problem.loss, signs[row] * slopes[row]) /
                    static_cast<double>(signs.size());
    }
    const std::vector<double> gradient = plain_product(matrix, true, slopes);
    for (std::size_t at = 0; at < weights.size(); ++at)
      weights[at] -= kRate * (gradient[at] + (problem.lambda * weights[at]));
  }
};

void check_solver(Communicator& world, const ProductsMaker& make, const LinearProblem& problem,
                  Storage storage) {
  CAPTURE(problem.loss, problem.labels, storage);
  const SparseMatrix matrix = random_sparse(120, 12, 0.5);
  const std::vector<double> hidden = plain_product(matrix, false, {3, 0, -2, 1, 1, 0, 0, 2, 0, 0, -1, 0});
  std::vector<std::int32_t> labels;
  for (std::size_t row = 0; row < matrix.rows(); ++row) {
    const std::size_t side = hidden[row] > 0 || row % 9 == 0 ? 1 : 0;
    labels.push_back(static_cast<std::int32_t>((side + (row / 5 * 2)) % problem.labels));
  }
  // Of three ranks, the first has no rows.
  const auto edge = [&](int rank) {
    return world.size() < 3 ? matrix.rows() * rank / world.size()
                            : matrix.rows() * std::max(rank - 1, 0) / (world.size() - 1);
  };
  const std::size_t first = edge(world.rank());
  const std::size_t end = edge(world.rank() + 1);
  const std::unique_ptr<Products> products = make(matrix.slice(first, end), storage);
  const LinearSolution solution =
      solve_linear(world, *products, std::span(labels).subspan(first, end - first), problem, {}, 2);
  CHECK(solution.converged);

  const std::size_t vectors = vectors_for(problem.labels);
  const std::vector<float> scores = scores_of(*products, solution.weights);
  double reached = 0;
  for (std::size_t vector = 0; vector < vectors; ++vector) {
    PlainProblem plain{matrix, {}, problem};
    for (const std::int32_t label : labels) {
      plain.signs.push_back(label == static_cast<std::int32_t>(vectors == 1 ? 1 : vector) ? 1 : -1);
    }
    const float* const found = &solution.weights[vector * matrix.width];
    const std::vector<double> weights(found, found + matrix.width);
    reached += plain.objective(weights);
    if (vector > 1 && vector + 1 < vectors) continue;
    const double least = plain.least();
    CHECK(plain.objective(weights) == Approx(least).epsilon(1e-3));
    if (vectors == 1) CHECK(solution.lower_bound <= least * (1 + 1e-6));
    if (first == end) continue;
    CHECK(scores[vector] == Approx(plain_product(matrix, false, weights)[first]).margin(1e-5));
  }
  CHECK(solution.objective == Approx(reached).epsilon(1e-5));
  CHECK(solution.objective <= (1 + problem.tolerance) * solution.lower_bound);
  CHECK(world.allreduced(solution.objective, Reduction::kMax) == solution.objective);
}

void check_all_problems(Communicator& world, const ProductsMaker& make) {
  for (const Loss loss : {Loss::kHinge, Loss::kLogistic}) {
    check_solver(world, make, {.loss = loss, .labels = 2, .lambda = 0.003}, Storage::kDense);
    check_solver(world, make, {.loss = loss, .labels = 3, .lambda = 0.01}, Storage::kSparse);
  }
  check_solver(world, make, {.loss = Loss::kLogistic, .labels = kMostVectors + 2, .lambda = 0.01},
               Storage::kByDensity);
}

TEST_CASE("products, losses and gradients follow their definitions") { check_all_products(products_on_cpu); }

TEST_CASE("the GPU's products, losses and gradients follow their definitions", "[.gpu]") {
  check_all_products(products_on_gpu);
}

TEST_CASE("the solver reaches the least objective", "[ranks]") {
  check_all_problems(test::job(), products_on_cpu);
}

TEST_CASE("the solver reaches the least objective on a GPU", "[.gpu][many_steps]") {
  check_all_problems(test::job(), products_on_gpu);
}

TEST_CASE("the solver gives the same bits on any number of threads, and says when it stops short") {
  const SparseMatrix matrix = random_sparse(3000, 40, 0.4);
  std::vector<std::int32_t> labels(matrix.rows());
  for (std::size_t row = 0; row < labels.size(); ++row)
    labels[row] = static_cast<std::int32_t>(row * row % 5);
  const auto solve = [&](int threads) {
    return solve_linear(test::job(), *make_cpu_products(matrix, threads), labels,
                        {.labels = 5, .lambda = 1e-5, .most_steps = 6}, {}, threads);
  };
  const LinearSolution solution = solve(1);
  CHECK(solution.weights == solve(3).weights);
  CHECK(solution.steps == 6);
  CHECK_FALSE(solution.converged);
}

TEST_CASE("a bundle's bounds hold the minimum between them, through the merging of planes") {
  // R(w) = 1 - the least weight. J is least, at 0.75, where each is a half: a kink of more planes than are
  // kept.
  constexpr std::size_t kSize = 100;
  constexpr double kLeast = 0.75;
  Bundle bundle(std::vector<float>(kSize), 2.0 / kSize);
  for (int step = 0; step < 5000 && bundle.upper_bound() > 1.01 * bundle.lower_bound(); ++step) {
    const auto lowest = std::ranges::min_element(bundle.probe());
    std::ranges::fill(bundle.gradient(), 0);
    bundle.gradient()[lowest - bundle.probe().begin()] = *lowest < 1 ? -1 : 0;
    bundle.step(std::max(1 - *lowest, 0.0F));
  }
  CHECK(bundle.lower_bound() <= kLeast + 1e-6);
  CHECK(bundle.upper_bound() >= kLeast - 1e-6);
  CHECK(bundle.upper_bound() <= 1.01 * bundle.lower_bound());
}

}  // namespace
}  // namespace lyre::predict
