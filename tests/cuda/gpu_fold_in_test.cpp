// A GPU fits documents to the very bits that the CPU does.
#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "cpu/fold_in.hpp"
#include "cuda/cuda_fold_in.hpp"
#include "lyre/error.hpp"
#include "support/catch.hpp"
#include "test_corpus.hpp"

namespace lyre::test {
namespace {

/// Rows of every length from none to all topics, with weights that are not whole.
TopicWeights uneven_model(std::uint32_t topics, WordId words) {
  Random random(topics, Purpose::kGenerate);
  Priors priors{.alpha = std::vector<double>(topics), .beta = 0.013};
  for (double& alpha : priors.alpha) alpha = std::pow(1e-4, random.uniform());
  std::vector<double> totals(topics);
  for (double& total : totals) total = 1e4 * random.uniform();
  TopicWeights model(priors, totals, words);
  for (WordId word = 0; word < words; ++word) {
    const double density = word == 1 ? 1 : std::pow(0.5 / topics, random.uniform());
    for (std::uint32_t topic = 0; topic < topics; ++topic) {
      if (random.uniform() < density) model.push(topic, static_cast<float>(std::pow(300, random.uniform())));
    }
    model.end_row(word);
  }
  return model;
}

/// Returns the number of pieces.
std::size_t check_against_cpu(CudaFoldIn& gpu, const TopicWeights& model, const Shard& shard,
                              std::size_t next) {
  FoldIn cpu(model);
  std::size_t pieces = 0;
  gpu.fit(shard, next, shard.documents(),
          [&](std::size_t first, std::size_t end, std::span<const float> all) {
            REQUIRE(first == next);
            REQUIRE(all.size() == (end - first) * model.topics());
            for (; next < end; ++next, all = all.subspan(model.topics())) {
              CAPTURE(next);
              REQUIRE(std::ranges::equal(all.first(model.topics()), cpu.fit(shard.document(next))));
            }
            ++pieces;
          });
  CHECK(next == shard.documents());
  return pieces;
}

TEST_CASE("a GPU folds documents in to the CPU's bits", "[.gpu][every_kernel]") {
  require_gpu();
  const std::uint32_t topics = GENERATE(1, 7, 40, 1000, 5000);
  CAPTURE(topics);
  const TopicWeights model = uneven_model(topics, 300);
  const auto gpu = make_cuda_fold_in(model, {.host_threads = 3, .frequencies = {}});
  check_against_cpu(*gpu, model, skewed_shard(8, 400, 300), 0);
}

TEST_CASE("folding in keeps to a budget, in pieces, and outlives a visitor that throws", "[.gpu]") {
  require_gpu();
  const TopicWeights model = uneven_model(100, 200);
  const Shard shard = skewed_shard(150, 30, 200);
  const auto gpu = make_cuda_fold_in(model, {.memory_budget = 100'000, .frequencies = {}});
  CHECK(gpu->device_bytes() <= 100'000);
  CHECK_THROWS_AS(gpu->fit(shard, 0, 100, [](auto...) { throw std::range_error("full"); }), std::range_error);
  CHECK(check_against_cpu(*gpu, model, shard, 5) > 3);
  CHECK(check_against_cpu(*gpu, model, shard, shard.documents()) == 0);
  CHECK_THROWS_AS(make_cuda_fold_in(model, {.memory_budget = 10'000, .frequencies = {}}), InputError);
}

}  // namespace
}  // namespace lyre::test
