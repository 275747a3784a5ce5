// How evenly rtt shares tokens and the table among the ranks of a job. Nothing is timed, so they may share
// cores.
#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <string>

#include "comm/communicator.hpp"
#include "corpus/corpus.hpp"
#include "train/trainer.hpp"

namespace lyre::bench {
namespace {

void print_balance(Communicator& world, const char* path, std::uint32_t topics) {
  CorpusOptions source;
  source.path = path;
  const Corpus corpus = load_corpus(world, source, 1);
  ModelOptions model;
  model.topics = topics;
  TrainOptions options;
  options.threads = 1;
  options.device = DeviceChoice::kCpu;
  // The table is at its largest before the first iteration.
  Trainer trainer(world, corpus.shard, corpus.frequencies, model, options);

  double slice_tokens = 0;
  double slice_units = 0;
  double owned_units = 0;
  trainer.visit_owned_rows([&](std::span<const WordId> words, const CountRows& rows) {
    double tokens = 0;
    for (const WordId word : words) tokens += static_cast<double>(corpus.frequencies[word]);
    slice_tokens = std::max(slice_tokens, tokens);
    slice_units = std::max(slice_units, static_cast<double>(rows.units().size()));
    owned_units += static_cast<double>(rows.units().size());
  });

  const auto report = [&](const char* name, double own, double whole, const char* of) {
    const double most = world.allreduced(own, Reduction::kMax);
    if (world.is_root()) fmt::print("{:16}{:7.2f}% of {}\n", name, 100 * most / whole, of);
  };
  const double mean_tokens = static_cast<double>(corpus.tokens) / world.size();
  const double table_units = world.allreduced(owned_units);
  report("largest shard", static_cast<double>(corpus.shard.tokens()), mean_tokens, "the mean tokens");
  report("largest slice", slice_tokens, mean_tokens / options.slices, "the mean tokens");
  report("a rank's rows", owned_units, table_units, "the table's bytes");
  report("largest slice", slice_units, table_units, "the table's bytes");
}

}  // namespace
}  // namespace lyre::bench

int main(int argc, char** argv) {
  try {
    const unsigned long topics = argc == 3 ? std::stoul(argv[2]) : 0;
    if (topics == 0 || topics > lyre::kMaxTopics) {
      fmt::print(stderr, "usage: mpirun -np RANKS bench_balance CORPUS TOPICS\n");
      return 2;
    }
    lyre::Communicator world = lyre::Communicator::world();
    lyre::bench::print_balance(world, argv[1], static_cast<std::uint32_t>(topics));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "bench_balance: %s\n", error.what());
    return 1;
  }
}
