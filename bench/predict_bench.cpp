// usage: bench_predict [transfers] [products] [factors] [fits]
// The measurements of El Zein et al. and of Yang et al., on the first GPU and on all the host's threads.
#include <fmt/format.h>

#include <cmath>
#include <cstdio>
#include <numeric>
#include <set>
#include <utility>

#include "core/random.hpp"
#include "predict/device/libraries.hpp"
#include "predict/linear_solver.hpp"
#include "predict/rvm.hpp"
#include "timing.hpp"
#include "train/trainer.hpp"

namespace lyre::predict {
namespace {

template <typename Work>
double milliseconds(int repeats, Work work) {
  return 1e3 * bench::median_seconds(repeats, [] {}, work);
}

void require_close(double found, double expected, const char* what) {
  if (std::abs(found - expected) <= 2e-3 * std::abs(expected)) return;
  throw Error(fmt::format("the GPU's {} is {}, and the CPU's {}", what, found, expected));
}

void time_transfers() {
  constexpr std::size_t kLargest = 100'000'000;
  const gpu::Stream stream;
  std::vector<char> paged(kLargest, 1);
  const gpu::Pinned<char> pinned(paged);
  const DeviceArray<char> card(paged, stream);
  const DeviceArray<char> other(kLargest);
  fmt::print("\n{:16}{:>12}{:>12}{:>12}{:>12}\n", "transfer", "latency us", "1 kB GB/s", "1 MB GB/s",
             "100 MB GB/s");
  const auto time = [&](const char* name, const char* from, char* to) {
    fmt::print("{:16}", name);
    for (const std::size_t bytes : {std::size_t{4}, std::size_t{1000}, std::size_t{1'000'000}, kLargest}) {
      const double taken = milliseconds(bytes == kLargest ? 9 : 101, [&] {
        stream.copy(from, to, bytes);
        stream.finish();
      });
      fmt::print("{:12.2f}", bytes == 4 ? 1e3 * taken : static_cast<double>(bytes) / 1e6 / taken);
    }
    fmt::print("\n");
  };
  time("host to GPU", paged.data(), card.data());
  time("pinned to GPU", pinned.data(), card.data());
  time("GPU to host", card.data(), paged.data());
  time("GPU to pinned", card.data(), pinned.data());
  time("GPU to GPU", card.data(), other.data());
}

SparseMatrix random_matrix(std::size_t rows, std::size_t width, double density) {
  Random random(1, Purpose::kGenerate);
  const double mean_gap = density < 1 ? -1 / std::log1p(-density) : 0;
  const auto gap = [&] {
    return density < 1 ? static_cast<std::size_t>(-mean_gap * std::log(1 - random.uniform())) : 0;
  };
  const double scale = 2 / std::sqrt(density * static_cast<double>(width));
  SparseMatrix matrix{.width = width};
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t column = gap(); column < width; column += 1 + gap()) {
      matrix.push(column, scale * (random.uniform() - 0.5));
    }
    matrix.end_row();
  }
  return matrix;
}

/// Prints the times of Xw, X'g and a solver's whole pass, transfers included. Returns the gradient's size.
double time_one(Products& products, std::size_t vectors) {
  Random random(2, Purpose::kGenerate);
  std::vector<float> weights(products.width() * vectors);
  for (float& weight : weights) weight = static_cast<float>(random.uniform() - 0.5);
  std::vector<std::int32_t> labels(products.rows());
  for (std::int32_t& label : labels) label = static_cast<std::int32_t>(random.below(vectors + 1));
  products.set_labels(labels);
  std::vector<std::int32_t> positives(vectors);
  std::iota(positives.begin(), positives.end(), 0);
  std::vector<float> scores(products.rows() * vectors);
  std::vector<float> sums(weights.size());
  std::vector<double> losses(vectors);
  constexpr int kRepeats = 7;
  fmt::print("{:9.3f}", milliseconds(kRepeats, [&] { products.multiply(weights, vectors, scores); }));
  fmt::print("{:9.3f}", milliseconds(kRepeats, [&] { products.multiply_transposed(scores, vectors, sums); }));
  fmt::print("{:9.3f}", milliseconds(kRepeats, [&] {
               products.evaluate(Loss::kHinge, positives, weights, losses, sums);
             }));
  return std::inner_product(sums.begin(), sums.end(), sums.begin(), 0.0);
}

void time_products(int threads) {
  fmt::print("\n{:>24}{:>8}{:>8}{:>9}{:>9}{:>9}{:>9}{:>9}{:>9}  (ms)\n", "matrix", "storage", "vectors",
             "CPU Xw", "X'g", "pass", "GPU Xw", "X'g", "pass");
  const auto time = [&](std::size_t rows, std::size_t width, double density,
                        const std::vector<Storage>& storages) {
    const SparseMatrix matrix = random_matrix(rows, width, density);
    for (const Storage storage : storages) {
      const auto on_cpu = make_cpu_products(matrix, threads, storage);
      const auto on_gpu = make_gpu_products(matrix, 0, storage);
      for (const std::size_t vectors : {1, 20}) {
        fmt::print("{:>24}{:>8}{:8}", fmt::format("{} x {}, {:g}%", rows, width, 100 * density),
                   storage == Storage::kDense ? "dense" : "sparse", vectors);
        const double expected = time_one(*on_cpu, vectors);
        require_close(time_one(*on_gpu, vectors), expected, "gradient");
        fmt::print("\n");
      }
    }
  };
  for (const std::size_t side : {1024, 5120}) time(side, side, 1, {Storage::kDense});
  for (const double density : {0.5, 0.25, 0.1, 0.05, 0.01}) time(5120, 5120, density, {Storage::kSparse});
  time(204'800, 128, 0.13, {Storage::kDense, Storage::kSparse});
  // The shapes of the paper's two collections of text.
  time(62'369, 99'757, 0.0008, {Storage::kSparse});
  time(804'414, 47'236, 0.0016, {Storage::kSparse});
}

constexpr std::size_t kLargestFactor = 4096;

/// The time so far after each block, from the run with the median total.
template <typename Grow>
std::vector<double> growth_times(int runs, Grow grow_to) {
  std::vector<std::vector<double>> all(runs);
  for (std::vector<double>& times : all) {
    for (std::size_t size = kFactorBlock; size <= kLargestFactor; size += kFactorBlock) {
      times.push_back((times.empty() ? 0 : times.back()) + milliseconds(1, [&] { grow_to(size); }));
    }
  }
  std::ranges::sort(all, {}, [](const std::vector<double>& times) { return times.back(); });
  return all[runs / 2];
}

/// cuSOLVER starts again at each size, but is sent only the new columns, like the extension.
template <typename Real>
std::vector<double> refactoring_times(const std::vector<Real>& matrix, auto scratch_size, auto potrf) {
  const gpu::Stream stream;
  const auto handle = solver_on(stream);
  const DeviceArray<Real> kept(matrix.size());
  const DeviceArray<Real> factored(matrix.size());
  const DeviceArray<Real> scratch(matrix.size());
  const DeviceArray<int> failure(1);
  const auto copy = [&](const Real* from, Real* to, std::size_t rows, std::size_t columns) {
    constexpr std::size_t kPitch = kLargestFactor * sizeof(Real);
    gpu::check(cudaMemcpy2DAsync(to, kPitch, from, kPitch, rows * sizeof(Real), columns, cudaMemcpyDefault,
                                 stream.get()),
               "copy");
  };
  stream.zero(kept.data(), matrix.size());
  return growth_times(5, [&](std::size_t size) {
    const std::size_t first = (size - kFactorBlock) * kLargestFactor;
    copy(&matrix[first], kept.data() + first, size, kFactorBlock);
    copy(kept.data(), factored.data(), size, size);
    int needed = 0;
    check_library(
        scratch_size(handle.get(), CUBLAS_FILL_MODE_UPPER, size, factored.data(), kLargestFactor, &needed),
        "size");
    check_library(potrf(handle.get(), CUBLAS_FILL_MODE_UPPER, size, factored.data(), kLargestFactor,
                        scratch.data(), needed, failure.data()),
                  "factor");
    if (stream.fetch(failure.data(), 1)[0] != 0) throw Error("cuSOLVER met a negative pivot");
  });
}

template <typename Real>
void time_factors(const char* precision, int threads, auto scratch_size, auto potrf) {
  Random random(3, Purpose::kGenerate);
  std::vector<Real> matrix(kLargestFactor * kLargestFactor);
  for (Real& entry : matrix) entry = static_cast<Real>(random.uniform() - 0.5);
  for (std::size_t at = 0; at < kLargestFactor; ++at) matrix[at * (kLargestFactor + 1)] = 50;
  const auto extending = [](auto& factor, const auto& whole, int runs) {
    return growth_times(runs, [&](std::size_t size) {
      factor.truncate(size - kFactorBlock);
      factor.extend(&whole[factor.size() * kLargestFactor], kLargestFactor, kFactorBlock);
    });
  };
  const auto on_cpu = make_cpu_factor(kLargestFactor, threads);
  const auto on_gpu = make_gpu_factor<Real>(kLargestFactor, 0);
  const std::vector<double> cpu = extending(*on_cpu, std::vector<double>(matrix.begin(), matrix.end()), 3);
  const std::vector<double> gpu = extending(*on_gpu, matrix, 5);
  const std::vector<double> again = refactoring_times(matrix, scratch_size, potrf);
  require_close(on_gpu->pivots().back(), on_cpu->pivots().back(), "last pivot");
  fmt::print("\n{:>16}{:>14}{:>14}{:>14}  (ms so far)\n", precision, "CPU, double", "GPU extends",
             "cuSOLVER");
  for (std::size_t blocks = 1; blocks <= cpu.size(); blocks *= 2) {
    fmt::print("{:16}{:14.2f}{:14.2f}{:14.2f}\n", blocks * kFactorBlock, cpu[blocks - 1], gpu[blocks - 1],
               again[blocks - 1]);
  }
}

/// Whole fits, in which the host's part counts too. A quarter of the features matter.
void time_fits(int threads) {
  fmt::print("\n{:>16}{:>10}{:>10}{:>10}  (ms)\n", "RVM features", "basis", "CPU", "GPU");
  for (const std::size_t width : {256, 512, 1024, 2048, 4096}) {
    const std::vector<float> features = random_matrix(2 * width, width, 1).values;
    Random random(4, Purpose::kGenerate);
    std::vector<double> targets(2 * width);
    for (std::size_t row = 0; row < targets.size(); ++row) {
      const float* const first = &features[row * width];
      targets[row] = std::accumulate(first, first + (width / 4), 0.1 * random.uniform());
    }
    std::vector<std::size_t> rows(targets.size());
    std::iota(rows.begin(), rows.end(), 0);
    Moments moments(width);
    moments.add(features, targets, rows, threads);
    Regression found;
    const auto time = [&](bool wants_gpu) {
      return milliseconds(3, [&] {
        found =
            RelevanceVectorMachine(moments, threads, [wants_gpu](std::size_t, std::size_t capacity) mutable {
              return std::exchange(wants_gpu, false) ? make_gpu_factor<double>(capacity, 0) : nullptr;
            }).fit(2);
      });
    };
    const double cpu = time(false);
    const double noise = found.noise;
    const double gpu = time(true);
    require_close(found.noise, noise, "noise");
    fmt::print("{:16}{:10}{:10.1f}{:10.1f}\n", width, found.basis.size(), cpu, gpu);
  }
}

void run_benchmarks(const std::set<std::string_view>& parts) {
  Communicator alone = Communicator::alone();
  const int threads = choose_threads(alone, std::nullopt);
  std::string card;
  const double context = milliseconds(1, [&] { card = gpu::open_card(0).name; });
  const double libraries = milliseconds(1, [] {
    make_gpu_products(random_matrix(10, 10, 1), 0, Storage::kSparse);
    make_gpu_factor<double>(1, 0);
  });
  fmt::print("{} and {} threads. CUDA starts in {:.0f} ms, and its maths libraries in {:.0f} more\n", card,
             threads, context, libraries);
  const auto wanted = [&](std::string_view part) { return parts.empty() || parts.contains(part); };
  if (wanted("transfers")) time_transfers();
  if (wanted("products")) time_products(threads);
  if (wanted("factors")) {
    time_factors<float>("single", threads, solver().cusolverDnSpotrf_bufferSize, solver().cusolverDnSpotrf);
    time_factors<double>("double", threads, solver().cusolverDnDpotrf_bufferSize, solver().cusolverDnDpotrf);
  }
  if (wanted("fits")) time_fits(threads);
}

}  // namespace
}  // namespace lyre::predict

int main(int argc, char** argv) try {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  lyre::predict::run_benchmarks({argv + 1, argv + argc});
} catch (const std::exception& error) {
  fmt::print(stderr, "\n{}\n", error.what());
  return 1;
}
