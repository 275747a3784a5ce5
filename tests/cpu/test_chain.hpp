#pragma once

#include <cmath>
#include <memory>
#include <numeric>
#include <vector>

#include "core/random.hpp"
#include "cpu/cpu_kernel.hpp"

namespace lyre::test {

inline Shard shard_of(const std::vector<std::vector<WordId>>& documents) {
  Shard shard;
  for (const std::vector<WordId>& words : documents) {
    shard.words.append(words);
    shard.end_document();
  }
  return shard;
}

/// Batches of the words modulo `slices`, in each round.
inline Work work_of(const Shard& shard, std::uint32_t topics, std::size_t words, std::uint32_t slices = 1,
                    std::uint32_t rounds = 1) {
  Work work{.shard = &shard, .topics = topics, .vocabulary_size = words, .rounds = rounds, .batches = {}};
  for (std::uint32_t batch = 0; batch < rounds * slices; ++batch) {
    work.batches.push_back({.round = batch / slices, .words = {}});
    for (WordId word = batch % slices; word < words; word += slices)
      work.batches.back().words.push_back(word);
  }
  return work;
}

/// The table of a shard that is the whole corpus, a slice for each batch of the first round.
inline std::vector<CountRows> count_slices(const Work& work, const Assignments& assignments) {
  std::vector<std::span<const WordId>> lists;
  for (const Batch& batch : work.batches) {
    if (batch.round == 0) lists.emplace_back(batch.words);
  }
  return count_word_topics(*work.shard, assignments, work.topics, work.vocabulary_size, lists);
}

/// A kernel with the whole table beside it, as on a lone rank.
struct Chain {
  Chain(Work given, const Assignments& start, CpuOptions options)
      : work(std::move(given)),
        kernel(make_cpu_kernel(work, start, options)),
        slices(count_slices(work, start)),
        totals(work.topics) {
    for (const CountRows& slice : slices) add_column_sums(slice, totals);
  }

  void sweep(const Sweep& sweep) {
    kernel->begin_sweep(sweep);
    for (std::size_t batch = 0; batch < work.batches.size(); ++batch) {
      kernel->sample(batch, slices[batch % slices.size()], totals);
    }
  }

  Work work;
  std::unique_ptr<Kernel> kernel;
  std::vector<CountRows> slices;
  TopicTotals totals;
};

/// Pearson's statistic in standard deviations above its mean, by Wilson and Hilferty's approximation.
/// Cells expected under 10 times are pooled.
inline double chi_square_sigmas(const std::vector<double>& observed, const std::vector<double>& weights) {
  const double scale = std::accumulate(observed.begin(), observed.end(), 0.0) /
                       std::accumulate(weights.begin(), weights.end(), 0.0);
  double statistic = 0;
  double cells = 0;
  double pool_observed = 0;
  double pool_expected = 0;
  for (std::size_t outcome = 0; outcome < weights.size(); ++outcome) {
    pool_observed += observed[outcome];
    pool_expected += weights[outcome] * scale;
    if (pool_expected < 10) continue;
    statistic += std::pow(pool_observed - pool_expected, 2) / pool_expected;
    cells += 1;
    pool_observed = pool_expected = 0;
  }
  const double variance = 2 / (9 * std::max(cells - 1, 1.0));
  return (std::cbrt(statistic / std::max(cells - 1, 1.0)) - (1 - variance)) / std::sqrt(variance);
}

/// Runs `check` under each instruction set that this processor has; `skipped` hears of the others.
template <typename Check, typename Skipped>
void for_each_instruction_set(Check check, Skipped skipped) {
  for (const char* name : {"portable", "avx2", "avx512"}) {
    limit_instruction_set(name);
    if (instruction_set() == name) {
      check(name);
    } else {
      skipped(name);
    }
  }
}

}  // namespace lyre::test
