// The CPU's EM, which tests/train holds against a plain reference, is the GPU's.
#include <numeric>

#include "cpu/cpu_em_kernel.hpp"
#include "cuda/cuda_em_kernel.hpp"
#include "lyre/error.hpp"
#include "support/catch.hpp"
#include "test_corpus.hpp"

namespace lyre::test {
namespace {

constexpr std::size_t kEmWords = 700;

ExpectedRows random_expected_rows(std::uint32_t topics, std::size_t count) {
  Random random(count, Purpose::kStart);
  ExpectedRows rows = ExpectedRows::zeros(topics, count);
  for (std::size_t row = 0; row < count; ++row) {
    for (float& cell : rows.row(row)) cell = static_cast<float>(std::pow(random.uniform(), 3));
  }
  return rows;
}

/// The commonest word and the last document have long lines, and the second batch has no words.
struct EmProblem {
  explicit EmProblem(std::uint32_t topics) : shard(skewed_shard(500, 30, kEmWords)) {
    for (WordId word = 0; word < kEmWords - 100; ++word) shard.words.push_back(word);
    shard.end_document();
    work = {.shard = &shard, .topics = topics, .vocabulary_size = kEmWords, .batches = std::vector<Batch>(3)};
    for (WordId word = 0; word < kEmWords; ++word) work.batches[word % 3 == 0 ? 0 : 2].words.push_back(word);
  }

  [[nodiscard]] ExpectedRows documents() const {
    return random_expected_rows(work.topics, shard.documents());
  }

  Shard shard;
  Work work;
};

struct EmOutcome {
  double likelihood = 0;
  std::vector<float> cells;
};

/// A plain iteration, a tempered one and a measurement.
EmOutcome run_em(EmKernel& kernel, const Work& work) {
  const auto start = [&](std::span<const WordId> words) {
    return random_expected_rows(work.topics, words.size());
  };
  const std::unique_ptr<ResidentRows> kept = kernel.keep_table(start);
  std::vector<ExpectedRows> slices;
  slices.reserve(work.batches.size());
  for (const Batch& batch : work.batches) slices.push_back(start(batch.words));
  ExpectedTotals totals(work.topics, 100);
  for (int sweep = 0; sweep < 3; ++sweep) {
    kernel.begin_sweep({.totals = totals, .exponent = sweep == 1 ? 0.8F : 1, .measures = sweep == 2});
    totals.assign(work.topics, 0);
    if (kept) kept->sweep(totals);
    for (std::size_t batch = 0; !kept && batch < slices.size(); ++batch)
      kernel.update(batch, slices[batch], totals);
  }
  for (std::size_t batch = 0; kept && batch < slices.size(); ++batch) slices[batch] = kept->rows(batch);
  slices.push_back(kernel.documents());
  EmOutcome outcome{.likelihood = kernel.log_likelihood() / static_cast<double>(work.shard->tokens()),
                    .cells = {}};
  for (const ExpectedRows& rows : slices) {
    outcome.cells.insert(outcome.cells.end(), rows.floats().begin(), rows.floats().end());
  }
  return outcome;
}

CudaOptions em_options(bool lone_rank, std::uint64_t budget = 0) {
  return {.memory_budget = budget, .lone_rank = lone_rank, .frequencies = {}};
}

}  // namespace

TEST_CASE("a GPU's EM is the CPU's at every width of row, wherever the table is", "[.gpu][every_kernel]") {
  require_gpu();
  const std::uint32_t topics = GENERATE(1, 20, 50, 100, 128, 200, 500, 1000, 1030);
  INFO(topics << " topics");
  const EmProblem problem(topics);
  const Work& work = problem.work;
  const EmOutcome cpu = run_em(*make_cpu_em_kernel(work, problem.documents(), 1), work);
  const EmOutcome kept = run_em(*make_cuda_em_kernel(work, problem.documents(), em_options(true)), work);
  const EmOutcome visiting = run_em(*make_cuda_em_kernel(work, problem.documents(), em_options(false)), work);
  CHECK((kept.cells == visiting.cells));
  CHECK(kept.likelihood == Approx(cpu.likelihood).margin(1e-5).epsilon(0));
  CHECK(visiting.likelihood == Approx(kept.likelihood).epsilon(1e-9));
  const auto is_close = [](float left, float right) {
    return std::abs(left - right) <= (1e-4 * right) + 1e-12;
  };
  CHECK(std::ranges::equal(kept.cells, cpu.cells, is_close));
}

TEST_CASE("a GPU's EM keeps to its budget, or refuses it", "[.gpu]") {
  require_gpu();
  const EmProblem problem(64);
  const auto make = [&](std::uint64_t budget) {
    return make_cuda_em_kernel(problem.work, problem.documents(), em_options(true, budget));
  };
  const std::uint64_t whole = make(0)->peak_device_bytes();
  CHECK(make(whole)->peak_device_bytes() == whole);
  const std::unique_ptr<EmKernel> tight = make(whole - 1);
  CHECK(tight->keep_table({}) == nullptr);
  CHECK_THROWS_AS(make(tight->peak_device_bytes() - 1), InputError);
}

}  // namespace lyre::test
