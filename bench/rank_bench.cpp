// One rank of a large job under rtt: its whole shard and all its batches, against slices of the true size.
// The corpus is generated, and the other ranks' counts are drawn for each slice as it is needed.
#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <exception>
#include <numeric>
#include <string>
#include <string_view>

#include "core/parallel.hpp"
#include "core/parallel_rows.hpp"
#include "core/stopwatch.hpp"
#include "core/topic_tally.hpp"
#include "core/word_partition.hpp"
#include "cpu/cpu_kernel.hpp"
#include "generate/planted_model.hpp"

namespace lyre::bench {
namespace {

struct Workload {
  std::string_view name;
  std::uint64_t documents;
  std::uint64_t tokens;
  std::uint64_t words;
  std::uint32_t topics;
};

/// Table 1 of Zhang, Peng and Qiu, whose priors are both 0.01.
constexpr std::array<Workload, 3> kWorkloads{{{"clueweb", 50'500'000, 12'400'000'000, 1'000'000, 10'000},
                                              {"enwiki", 3'800'000, 1'100'000'000, 1'000'000, 10'000},
                                              {"bi-gram", 3'900'000, 1'700'000'000, 20'000'000, 500}}};
constexpr double kPrior = 0.01;
constexpr int kSlices = 2;
/// These give a document some 60 topics, as a trained model of Wikipedia does.
constexpr double kPlantedAlphaSum = 30;
constexpr double kPlantedMixing = 0.1;

/// How the other ranks' tokens of a word lie: `mixing` of them in proportion to `shares`, and the rest in the
/// word's planted topic.
struct OtherRanks {
  std::span<const std::uint64_t> frequencies;
  std::vector<double> shares;
  double mixing = 1;

  [[nodiscard]] CountRows rows(std::span<const WordId> words, int threads) const {
    const auto topics = static_cast<std::uint32_t>(shares.size());
    const AliasTable table(shares);
    std::vector<std::uint64_t> cost{0};
    for (const WordId word : words)
      cost.push_back(cost.back() + 1 + std::min<std::uint64_t>(frequencies[word], topics));
    const auto cuts = cut_evenly(words.size(), threads, [&](std::size_t row) { return cost[row]; });
    return build_rows(topics, cuts, threads, [&](std::size_t first, std::size_t last, CountRows& part) {
      TopicTally tally(topics);
      for (const WordId word : words.first(last).subspan(first)) {
        Random random = Random(2, Purpose::kGenerate).keyed(word);
        const double spread = mixing * static_cast<double>(frequencies[word]);
        const auto draws = static_cast<std::uint64_t>(spread + random.uniform());
        tally.add(word % topics, static_cast<Count>(frequencies[word] - draws));
        if (draws < std::uint64_t{2} * topics) {
          for (std::uint64_t draw = 0; draw < draws; ++draw) tally.add(table.draw(random.next()));
        } else {
          for (std::uint32_t topic = 0; topic < topics; ++topic)
            tally.add(topic, static_cast<Count>((spread * shares[topic]) + random.uniform()));
        }
        tally.drain([&](Topic topic, Count count) { part.push(topic, count); });
        part.end_row();
      }
    });
  }
};

void time_sweep(std::string_view state, const Work& work, const Assignments& start, const OtherRanks& others,
                int threads) {
  std::unique_ptr<Kernel> kernel;
  const double set_up = seconds_for(
      [&] { kernel = make_cpu_kernel(work, start, {.threads = threads, .whole_corpus = false}); });
  std::vector<std::span<const WordId>> lists;
  for (const Batch& batch : work.batches) lists.emplace_back(batch.words);
  const std::vector<CountRows> own =
      count_word_topics(*work.shard, start, work.topics, work.vocabulary_size, lists, threads);
  const auto other_tokens =
      static_cast<double>(std::reduce(others.frequencies.begin(), others.frequencies.end()));
  TopicTotals totals;
  for (const double share : others.shares) totals.push_back(static_cast<std::int64_t>(share * other_tokens));
  add_topic_totals(start, totals, threads);

  const Sweep sweep{
      .seed = 1, .iteration = 1, .priors = {.alpha = std::vector(work.topics, kPrior), .beta = kPrior}};
  double seconds = seconds_for([&] { kernel->begin_sweep(sweep); });
  double cells = 0;
  double bytes = 0;
  for (std::size_t batch = 0; batch < lists.size(); ++batch) {
    CountRows rows = sum_rows(others.rows(lists[batch], threads), own[batch], 1, threads);
    cells += static_cast<double>(rows.nonzeros());
    bytes += static_cast<double>(rows.units().size_bytes());
    seconds += seconds_for([&] { kernel->sample(batch, rows, totals); });
  }
  fmt::print("{:10}{:10.0f}{:10.2f}{:10.2f}{:10.2f}{:20.2f}\n", state, cells / 1e6, bytes / 1e9, set_up,
             seconds, static_cast<double>(start.size()) / seconds / threads / 1e6);
}

void time_rank(const Workload& job, int threads, int ranks) {
  const PlantedModel model(
      {.words = job.words, .topics = job.topics, .alpha_sum = kPlantedAlphaSum, .mixing = kPlantedMixing});
  Shard shard;
  const std::uint64_t documents = job.documents / ranks;
  for (std::uint64_t document = 1; document <= documents; ++document)
    shard.offsets.push_back(document * (job.tokens / ranks) / documents);
  std::vector<WordId> words(shard.offsets.back());
  shard.words.resize(words.size());
  Assignments planted(shard.tokens());
  Assignments uniform(shard.tokens());
  for_each_piece(shard, threads, [&](std::size_t first, std::size_t end, int /*thread*/) {
    for (std::size_t document = first; document < end; ++document) {
      const auto of_document = [&](auto& all) {
        return std::span(all).subspan(shard.offsets[document], shard.length(document));
      };
      model.draw_document(Random(1, Purpose::kGenerate).keyed(document), of_document(planted),
                          of_document(words));
      shard.words.set(shard.offsets[document], of_document(words));
      Random random = Random(1, Purpose::kStart).keyed(document);
      for (Topic& topic : of_document(uniform)) topic = static_cast<Topic>(random.below(job.topics));
    }
  });

  double harmonic = 0;
  for (std::uint64_t rank = 1; rank <= job.words; ++rank) harmonic += 1 / static_cast<double>(rank);
  std::vector<std::uint64_t> frequencies(job.words);
  for (std::uint64_t word = 0; word < job.words; ++word) {
    frequencies[word] = 1 + static_cast<std::uint64_t>(static_cast<double>(job.tokens - shard.tokens()) /
                                                       harmonic / static_cast<double>(word + 1));
  }
  const WordPartition partition(frequencies, ranks, kSlices);
  Work work{.shard = &shard, .topics = job.topics, .vocabulary_size = job.words, .batches = {}};
  for (int batch = 0; batch < ranks * kSlices; ++batch)
    work.batches.push_back({.words = partition.words(batch / kSlices, batch % kSlices)});

  fmt::print("{}, one rank of {}: {} tokens, {} batches, {} threads, {}\n", job.name, ranks, shard.tokens(),
             work.batches.size(), threads, instruction_set());
  fmt::print("{:10}{:>10}{:>10}{:>10}{:>10}{:>20}\n", "topics", "M cells", "GB", "set-up s", "sweep s",
             "M tokens/s/thread");
  time_sweep("uniform", work, uniform, {frequencies, std::vector(job.topics, 1.0 / job.topics)}, threads);
  time_sweep("planted", work, planted, {frequencies, model.topic_shares(), kPlantedMixing}, threads);
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  fmt::print("peak memory {:.2f} GB\n", static_cast<double>(usage.ru_maxrss) * 1024 / 1e9);
}

}  // namespace
}  // namespace lyre::bench

int main(int argc, char** argv) {
  using lyre::bench::kWorkloads;
  try {
    const auto* const job =
        std::ranges::find(kWorkloads, argc > 1 ? argv[1] : "", &lyre::bench::Workload::name);
    const int threads = argc > 2 ? std::stoi(argv[2]) : 0;
    const int ranks = argc > 3 ? std::stoi(argv[3]) : 100;
    if (job == kWorkloads.end() || threads < 1 || ranks < 2 || ranks > 100'000 || argc > 4) {
      fmt::print(stderr, "usage: bench_rank clueweb|enwiki|bi-gram THREADS [RANKS]\n");
      return 2;
    }
    lyre::bench::time_rank(*job, threads, ranks);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "bench_rank: %s\n", error.what());
    return 1;
  }
}
