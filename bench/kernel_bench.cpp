// Nanoseconds a token for each form of the CPU kernel, on one thread, from one partly trained state.
#include <fmt/format.h>

#include <exception>
#include <numeric>
#include <string>

#include "comm/communicator.hpp"
#include "core/random.hpp"
#include "corpus/corpus.hpp"
#include "cpu/cpu_kernel.hpp"
#include "timing.hpp"

namespace lyre::bench {
namespace {

/// Leaves the state after `sweeps` sweeps in `assignments`, and returns the median seconds of one.
double time_sweeps(const Work& work, Assignments& assignments, CpuOptions options, Sweep sweep, int sweeps) {
  const std::unique_ptr<Kernel> kernel = make_cpu_kernel(work, assignments, options);
  const std::span<const WordId> words = work.batches[0].words;
  CountRows rows = std::move(
      count_word_topics(*work.shard, assignments, work.topics, words.size(), std::span(&words, 1))[0]);
  TopicTotals totals(work.topics);
  add_column_sums(rows, totals);
  const double seconds = median_seconds(
      sweeps, [&] { ++sweep.iteration; },
      [&] {
        kernel->begin_sweep(sweep);
        kernel->sample(0, rows, totals);
      });
  assignments = kernel->assignments();
  return seconds;
}

void time_kernels(const char* path, std::uint32_t topics, double alpha) {
  constexpr std::uint32_t kMostDenseTopics = 512;
  Communicator alone = Communicator::alone();
  CorpusOptions source;
  source.path = path;
  const Corpus corpus = load_corpus(alone, source, 1);
  Work work{
      .shard = &corpus.shard, .topics = topics, .vocabulary_size = corpus.vocabulary.size(), .batches = {{}}};
  work.batches[0].words.resize(work.vocabulary_size);
  std::iota(work.batches[0].words.begin(), work.batches[0].words.end(), 0);

  const Priors priors{.alpha = std::vector(topics, alpha), .beta = 0.01};
  Random random(1, Purpose::kStart);
  Assignments trained(corpus.tokens);
  for (Topic& topic : trained) topic = static_cast<Topic>(random.below(topics));
  time_sweeps(work, trained, {}, {.seed = 1, .priors = priors}, 30);

  fmt::print("{:10}{:10}{:8}{:>10}\n", "set", "order", "rows", "ns/token");
  for (const char* name : {"avx512", "avx2", "portable"}) {
    limit_instruction_set(name);
    if (instruction_set() != name) continue;
    for (const Order order : {Order::kWord, Order::kDocument}) {
      for (const RowLayout layout : {RowLayout::kSparse, RowLayout::kDense}) {
        if (layout == RowLayout::kDense && topics > kMostDenseTopics) continue;
        Assignments state = trained;
        const double seconds =
            time_sweeps(work, state, {.order = order, .layout = layout}, {.seed = 2, .priors = priors}, 3);
        fmt::print("{:10}{:10}{:8}{:10.1f}\n", name, order == Order::kWord ? "word" : "document",
                   layout == RowLayout::kDense ? "dense" : "sparse",
                   seconds * 1e9 / static_cast<double>(corpus.tokens));
      }
    }
  }
}

}  // namespace
}  // namespace lyre::bench

int main(int argc, char** argv) {
  try {
    const unsigned long topics = argc == 4 ? std::stoul(argv[2]) : 0;
    if (topics == 0 || topics > lyre::kMaxTopics) {
      fmt::print(stderr, "usage: bench_kernel CORPUS TOPICS ALPHA\n");
      return 2;
    }
    lyre::bench::time_kernels(argv[1], static_cast<std::uint32_t>(topics), std::stod(argv[3]));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "bench_kernel: %s\n", error.what());
    return 1;
  }
}
