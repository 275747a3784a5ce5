#include <cmath>
#include <map>
#include <numbers>
#include <numeric>
#include <set>

#include "../cuda/test_corpus.hpp"
#include "predict/regression.hpp"
#include "support/catch.hpp"
#include "support/job.hpp"

namespace lyre::predict {
namespace {

double normal_draw(Random& random) {
  const double radius = std::sqrt(-2 * std::log(1 - random.uniform()));
  return radius * std::cos(2 * std::numbers::pi * random.uniform());
}

std::vector<double> positive_definite(std::size_t size) {
  Random random(size, Purpose::kGenerate);
  std::vector<double> matrix(size * size);
  for (std::size_t column = 0; column < size; ++column) {
    for (std::size_t row = 0; row < column; ++row) {
      matrix[(column * size) + row] = matrix[(row * size) + column] = (2 * random.uniform()) - 1;
    }
    matrix[column * (size + 1)] = std::sqrt(size) * (1.5 + random.uniform());
  }
  return matrix;
}

/// Gaussian elimination of the whole matrix leaves L^-1 A, whose diagonal is D.
std::vector<double> eliminated(std::vector<double> matrix, std::size_t size) {
  for (std::size_t pivot = 0; pivot < size; ++pivot) {
    const double* const from = &matrix[pivot * size];
    for (std::size_t column = size; column-- > pivot;) {
      double* const to = &matrix[column * size];
      const double scale = to[pivot] / from[pivot];
      for (std::size_t row = pivot + 1; row < size; ++row) to[row] -= scale * from[row];
    }
  }
  return matrix;
}

template <typename Real>
void check_factor(const std::function<std::unique_ptr<Factor<Real>>(std::size_t)>& make, double margin) {
  constexpr std::size_t kSize = 330;
  const std::vector<double> exact = positive_definite(kSize);
  const std::vector<double> fresh = eliminated(exact, kSize);
  const std::vector<Real> matrix(exact.begin(), exact.end());
  // Each list is the sizes that a factor takes in turn.
  for (const std::vector<std::size_t>& sizes :
       {std::vector<std::size_t>{kSize}, {1, 2, 19, 19, 300, kSize}, {200, 70, 71, 0, 256, 30, kSize}}) {
    CAPTURE(sizes);
    const std::unique_ptr<Factor<Real>> factor = make(kSize);
    for (const std::size_t size : sizes) {
      factor->truncate(size);
      factor->extend(&matrix[factor->size() * kSize], kSize, size - factor->size());
      REQUIRE(factor->size() == size);
    }
    std::vector<Real> solved = matrix;
    factor->solve_lower(solved);
    const std::vector<Real> pivots = factor->pivots();
    double errors = 0;
    for (std::size_t at = 0; at < solved.size(); ++at) errors += std::pow(solved[at] - fresh[at], 2);
    for (std::size_t at = 0; at < kSize; ++at) errors += std::pow(pivots.at(at) - fresh[at * (kSize + 1)], 2);
    CHECK(std::sqrt(errors) < margin);
  }
  const std::vector<Real> indefinite{1, 2, 2, 1};
  CHECK_THROWS_AS(make(2)->extend(indefinite.data(), 2, 2), Error);
}

/// Features that are proportions, as topics are, and a target that depends on a few.
struct PlantedRows {
  std::size_t width;
  std::vector<float> features;
  std::vector<double> targets;
  std::vector<std::uint8_t> folds;

  PlantedRows(std::size_t rows, std::size_t columns, const std::map<std::uint32_t, double>& weights,
              double noise, double offset = 0)
      : width(columns), features(rows * columns) {
    Random random(rows, Purpose::kGenerate);
    for (std::size_t row = 0; row < rows; ++row) {
      float* const shares = &features[row * width];
      for (int part = 0; part < 8; ++part) shares[random.below(width)] += 0.125F;
      double target = offset + (noise * normal_draw(random));
      for (const auto& [feature, weight] : weights) target += weight * shares[feature];
      targets.push_back(target);
      folds.push_back(row % 5);
    }
  }

  [[nodiscard]] Moments moments() const {
    std::vector<std::size_t> all(targets.size());
    std::iota(all.begin(), all.end(), 0);
    Moments sums(width);
    sums.add(features, targets, all, 2);
    return sums;
  }

  [[nodiscard]] RegressionFit fit(Communicator& world) const {
    const std::size_t first = targets.size() * world.rank() / world.size();
    const std::size_t count = (targets.size() * (world.rank() + 1) / world.size()) - first;
    const NumberedRows rows{.width = width,
                            .features = std::span(features).subspan(first * width, count * width),
                            .targets = std::span(targets).subspan(first, count),
                            .fold_count = std::min<std::size_t>(5, targets.size()),
                            .folds = std::span(folds).subspan(first, count)};
    return fit_regression(world, rows, 2, [] { return FactorSource(); });
  }
};

void check_planted(const Regression& found, const std::map<std::uint32_t, double>& planted) {
  REQUIRE(found.basis.size() == planted.size());
  for (std::size_t at = 0; at < found.basis.size(); ++at) {
    REQUIRE(planted.contains(found.basis[at]));
    const double error_bar = std::sqrt(found.covariance[at * (planted.size() + 1)]);
    CHECK(std::abs(found.weights[at] - planted.at(found.basis[at])) < (4 * error_bar) + 1e-6);
    CHECK(error_bar < 0.5);
  }
}

/// More candidates than one block holds. The factor changes hands as it passes 100.
void check_large_basis(const std::function<std::unique_ptr<Factor<double>>(std::size_t)>& make) {
  std::map<std::uint32_t, double> planted;
  for (std::uint32_t feature = 0; feature < 270; ++feature) planted[feature] = feature % 2 == 0 ? 4 : -5;
  const Moments moments = PlantedRows(1500, 300, planted, 0.01).moments();
  int moves = 0;
  RelevanceVectorMachine machine(moments, 2, [&](std::size_t size, std::size_t capacity) {
    return size > 100 && moves++ == 0 ? make(capacity) : nullptr;
  });
  const Regression found = machine.fit(1.5);
  CHECK(moves > 1);
  // Proportions add up to one, so any of three sets of features may serve as the rest's reference.
  CHECK(found.basis.size() >= 165);
  CHECK(found.basis.size() <= 280);
  CHECK(std::sqrt(found.noise) == Approx(0.01).epsilon(0.15));
}

TEST_CASE("an extended factor equals a fresh one") {
  check_factor<double>([](std::size_t capacity) { return make_cpu_factor(capacity, 2); }, 1e-10);
}

TEST_CASE("the GPU's extended factor equals a fresh one, in both precisions", "[.gpu]") {
  test::require_gpu();
  const int device = survey_gpus().gpus[0].device;
  check_factor<double>([&](std::size_t capacity) { return make_gpu_factor<double>(capacity, device); },
                       1e-10);
  check_factor<float>([&](std::size_t capacity) { return make_gpu_factor<float>(capacity, device); }, 5e-3);
  check_large_basis([&](std::size_t capacity) { return make_gpu_factor<double>(capacity, device); });
}

TEST_CASE("a basis may grow large, and move to another factor") {
  check_large_basis([](std::size_t capacity) { return make_cpu_factor(capacity, 1); });
}

TEST_CASE("the machine finds a planted basis, and its error bars hold on new rows", "[ranks]") {
  const std::map<std::uint32_t, double> planted{{3, 5}, {17, -4}, {18, 2}, {40, 3}, {59, -6}};
  const double offset = GENERATE(0.0, 1e9);
  const RegressionFit fit = PlantedRows(1000, 60, planted, 0.1, offset).fit(test::job());
  if (!test::job().is_root()) return;
  check_planted(fit.regression, planted);
  CHECK(fit.error == Approx(0.1).epsilon(0.07));
  CHECK(fit.baseline_error > 0.35);

  const PlantedRows fresh(2000, 60, planted, 0.1, offset);
  double covered = 0;
  for (std::size_t row = 0; row < fresh.targets.size(); ++row) {
    const NumberGuess guess = fit.regression.guess(std::span(fresh.features).subspan(row * 60, 60));
    covered += std::abs(guess.value - fresh.targets[row]) < 1.645 * guess.deviation ? 1 : 0;
  }
  CHECK(covered / 2000 == Approx(0.9).margin(0.03));
}

TEST_CASE("a lone feature's posterior is the one that the evidence gives by hand") {
  // About their means, x'x = 10, x't = 8 and t't = 10, so the feature explains 0.64 with 4 degrees of
  // freedom.
  Moments moments(1);
  moments.add(std::vector<float>{1, 2, 3, 4, 5}, std::vector<double>{2, 1, 4, 3, 5},
              std::vector<std::size_t>{0, 1, 2, 3, 4}, 1);
  const double shrinkage = ((4 * 0.64) - 1) / (3 * 0.64);
  const double noise = 10 * (1 - (0.64 * shrinkage)) / 4;
  const NumberGuess guess = RelevanceVectorMachine(moments, 1).fit(0).guess(std::vector<float>{5});
  CHECK(guess.value == Approx(3 + (2 * 0.8 * shrinkage)));
  CHECK(guess.deviation == Approx(std::sqrt(noise * (1 + 0.2 + (4 * shrinkage / 10)))));
}

TEST_CASE("the machine copes with awkward rows") {
  Communicator alone = Communicator::alone();
  const std::map<std::uint32_t, double> planted{{2, 5}, {7, -4}};
  SECTION("no noise") { check_planted(PlantedRows(200, 20, planted, 0).fit(alone).regression, planted); }
  SECTION("more features than rows") {
    check_planted(PlantedRows(100, 120, planted, 0.02).fit(alone).regression, planted);
  }
  SECTION("nothing to find") {
    const RegressionFit fit = PlantedRows(500, 20, {}, 1).fit(alone);
    CHECK(fit.regression.basis.empty());
    CHECK(fit.error == Approx(fit.baseline_error).epsilon(0.01));
  }
  SECTION("a constant feature, and few rows") {
    const Regression found = PlantedRows(4, 1, {}, 1).fit(alone).regression;
    CHECK(found.basis.empty());
    CHECK(found.noise > 0);
  }
  SECTION("a feature that follows the target faintly, until one row has much of it") {
    PlantedRows rows(200, 20, planted, 0.1);
    for (std::size_t row = 0; row < 200; ++row) {
      rows.features[(row * 20) + 19] = static_cast<float>(1e-3 + (1e-4 * rows.targets[row]));
    }
    rows.features[19] = 0.5;
    const RegressionFit fit = rows.fit(alone);
    check_planted(fit.regression, planted);
    CHECK(fit.error == Approx(0.1).epsilon(0.15));
  }
  SECTION("a feature given twice") {
    PlantedRows rows(200, 20, planted, 0.1);
    for (std::size_t row = 0; row < 200; ++row)
      rows.features[(row * 20) + 19] = rows.features[(row * 20) + 2];
    CHECK(rows.fit(alone).regression.basis.size() == 2);
  }
}

}  // namespace
}  // namespace lyre::predict
