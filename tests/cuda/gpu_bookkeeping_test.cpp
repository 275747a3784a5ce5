// Counts equal a recount from the assignments, under every plan, and runs repeat.
#include <algorithm>
#include <map>
#include <tuple>

#include "cuda/plan.hpp"
#include "lyre/error.hpp"
#include "support/catch.hpp"
#include "test_corpus.hpp"

namespace lyre::test {
namespace {

using Cells = std::map<std::pair<Topic, Count>, std::uint64_t>;

Cells cells_of(const CountHistogram& histogram) {
  Cells cells;
  for (std::uint32_t index = 0; index < histogram.topics(); ++index) {
    const auto topic = static_cast<Topic>(index);
    histogram.for_each(topic, [&](Count count, std::uint64_t number) { cells[{topic, count}] = number; });
  }
  return cells;
}

Cells document_cells(const Shard& shard, const Assignments& assignments) {
  Cells cells;
  for (std::size_t document = 0; document < shard.documents(); ++document) {
    std::map<Topic, Count> counts;
    for (auto token = shard.offsets[document]; token < shard.offsets[document + 1]; ++token) {
      ++counts[assignments[token]];
    }
    for (const auto& [topic, count] : counts) ++cells[{topic, count}];
  }
  return cells;
}

/// A GPU kernel with the whole table, which it keeps if it is a lone rank's and has the room.
class GpuChain {
 public:
  /// Rows get room for `spare_tokens` more than they have, as in a shard of a larger corpus.
  GpuChain(Work work, const Assignments& start, CudaOptions options, std::uint64_t spare_tokens = 0)
      : work_(std::move(work)),
        frequencies_(word_frequencies(*work_.shard, work_.vocabulary_size)),
        slices_(count_slices(work_, start)),
        totals_(work_.topics) {
    for (std::uint64_t& frequency : frequencies_) frequency += spare_tokens;
    options.frequencies = frequencies_;
    options.host_threads = 3;
    kernel_ = make_cuda_kernel(work_, start, options);
    if (options.lone_rank) table_ = kernel_->keep_table();
    for (const CountRows& slice : slices_) add_column_sums(slice, totals_);
  }

  [[nodiscard]] const Kernel& kernel() const { return *kernel_; }

  /// Returns the assignments after iterations `first` to `last`.
  Assignments run(std::uint64_t first, std::uint64_t last, std::uint64_t seed = 1) {
    for (std::uint64_t iteration = first; iteration <= last; ++iteration) {
      const double alpha = 5.0 / work_.topics / static_cast<double>(iteration);
      kernel_->begin_sweep({.seed = seed,
                            .iteration = iteration,
                            .priors = {.alpha = std::vector(work_.topics, alpha), .beta = 0.05}});
      if (table_) table_->sweep();
      for (std::size_t batch = 0; !table_ && batch < work_.batches.size(); ++batch) {
        // Odd iterations run ahead, which must change nothing.
        for (std::size_t ahead = batch;
             iteration % 2 == 1 && slices_.size() > 1 && ahead < std::min(batch + 2, work_.batches.size());
             ++ahead) {
          kernel_->start(ahead, slices_[ahead % slices_.size()], totals_);
        }
        kernel_->sample(batch, slices_[batch % slices_.size()], totals_);
      }
    }
    return kernel_->assignments();
  }

  void check_against_recount() const {
    const Assignments assignments = kernel_->assignments();
    const std::vector<CountRows> recount = count_slices(work_, assignments);
    TopicTotals totals(work_.topics);
    Cells word_cells;
    std::uint64_t nonzeros = 0;
    for (std::size_t slice = 0; slice < recount.size(); ++slice) {
      CHECK((recount[slice] == (table_ ? table_->rows(slice) : slices_[slice].clone())));
      add_column_sums(recount[slice], totals);
      nonzeros += recount[slice].nonzeros();
      for (std::size_t row = 0; row < recount[slice].rows(); ++row) {
        recount[slice].for_each(row, [&](Topic /*topic*/, Count count) { ++word_cells[{0, count}]; });
      }
    }
    CHECK((totals == (table_ ? table_->totals() : totals_)));
    CHECK((cells_of(kernel_->document_histogram()) == document_cells(*work_.shard, assignments)));
    if (table_) {
      CHECK(table_->nonzeros() == nonzeros);
      CHECK((cells_of(table_->word_histogram()) == word_cells));
    }
  }

 private:
  Work work_;
  std::vector<std::uint64_t> frequencies_;
  std::vector<CountRows> slices_;
  TopicTotals totals_;
  std::unique_ptr<Kernel> kernel_;
  std::unique_ptr<ResidentTable> table_;
};

CudaOptions options_for(bool lone_rank, std::uint64_t budget = 0, std::uint32_t steps = 2) {
  return {.memory_budget = budget, .lone_rank = lone_rank, .frequencies = {}, .steps = steps};
}

TEST_CASE("a GPU's counts equal a recount, and do not depend on where the table is", "[.gpu][every_kernel]") {
  require_gpu();
  const std::uint32_t topics = GENERATE(1, 7, 100, 1024, 4096, 4097, 20'000, 65'535);
  CAPTURE(topics);
  const Shard shard = skewed_shard(200, 400, 150);
  const Assignments start = uniform_start(shard, topics);
  GpuChain keeping(work_of(shard, topics, 160, 2), start, options_for(true));
  keeping.check_against_recount();
  const Assignments end = keeping.run(1, 2);
  keeping.check_against_recount();
  CHECK((end != start) == (topics > 1));

  GpuChain visited(work_of(shard, topics, 160, 2), start, options_for(false));
  CHECK((visited.run(1, 2) == end));
  visited.check_against_recount();
}

TEST_CASE("every plan keeps to its budget, counts right, repeats and resumes", "[.gpu]") {
  require_gpu();
  const auto [budget, rounds, spare, tokens, rows] =
      GENERATE(table<std::uint64_t, std::uint32_t, std::uint64_t, std::string, std::string>(
          {{8'000'000, 1, 0, "tokens on the card", "table on the card"},
           {8'000'000, 3, 0, "tokens on the card", "a slice at a time"},
           {1'000'000, 1, 0, "streamed by document", "table on the card"},
           {1'000'000, 3, 0, "streamed by document", "a slice at a time"},
           {3'000'000, 1, 100, "tokens on the card", "streamed by vocabulary"},
           {1'000'000, 1, 100, "streamed by document", "streamed by vocabulary"}}));
  const Shard shard = skewed_shard(1000, 200, 20'000);
  const Work work = work_of(shard, 128, 20'000, 2, rounds);
  const CudaOptions options = options_for(rounds == 1, budget);
  const Assignments start = uniform_start(shard, work.topics);
  GpuChain chain(work, start, options, spare);
  const std::string description = chain.kernel().description();
  CAPTURE(description);
  CHECK(description.find(tokens) != std::string::npos);
  CHECK(description.find(rows) != std::string::npos);

  const Assignments middle = chain.run(1, 1);
  const Assignments end = chain.run(2, 2);
  chain.check_against_recount();
  CHECK(chain.kernel().peak_device_bytes() <= budget);
  CHECK((GpuChain(work, middle, options, spare).run(2, 2) == end));
  CHECK((GpuChain(work, middle, options, spare).run(2, 2, 99) != end));
}

TEST_CASE("streaming by document draws the same topics as keeping all on the card", "[.gpu]") {
  require_gpu();
  const bool lone_rank = GENERATE(false, true);
  const Shard shard = skewed_shard(3000, 200, 2000);
  const Work work = work_of(shard, 128, 2000, 2);
  const Assignments start = uniform_start(shard, work.topics);
  GpuChain streamed(work, start, options_for(lone_rank, 1'500'000));
  CHECK(streamed.kernel().description().find("streamed by document") != std::string::npos);
  CHECK((streamed.run(1, 2) == GpuChain(work, start, options_for(lone_rank)).run(1, 2)));
}

TEST_CASE("tokens that are sorted on the host draw the same topics as those sorted on the card", "[.gpu]") {
  require_gpu();
  const std::uint32_t rounds = GENERATE(1, 3);
  const Shard shard = skewed_shard(1000, 200, 2000);
  const Work work = work_of(shard, 128, 2000, 2, rounds);
  const Assignments start = uniform_start(shard, work.topics);
  const std::vector<std::uint64_t> frequencies = word_frequencies(shard, work.vocabulary_size);
  const std::uint64_t no_room_to_sort =
      gpu::make_plan(work, {.frequencies = frequencies, .steps = 2}, gpu::open_card(0).card).bytes();
  GpuChain on_host(work, start, options_for(false, no_room_to_sort));
  GpuChain on_card(work, start, options_for(false));
  CHECK(on_host.kernel().description().find("tokens on the card") != std::string::npos);
  CHECK(on_host.kernel().peak_device_bytes() < on_card.kernel().peak_device_bytes());
  CHECK((on_host.run(1, 2) == on_card.run(1, 2)));
}

TEST_CASE("a batch that is sampled twice, and out of turn, sees its own moves", "[.gpu]") {
  require_gpu();
  const Shard shard = skewed_shard(100, 200, 400);
  const Work work = work_of(shard, 16, 400, 200);
  const Assignments start = uniform_start(shard, work.topics);
  const std::vector<std::uint64_t> frequencies = word_frequencies(shard, work.vocabulary_size);
  const auto sample_twice = [&](bool begins_again) {
    const Sweep sweep{.seed = 1, .iteration = 1, .priors = {.alpha = std::vector(16, 0.1), .beta = 0.1}};
    const auto kernel = make_cuda_kernel(work, start, {.frequencies = frequencies});
    std::vector<CountRows> slices = count_slices(work, start);
    TopicTotals totals(work.topics);
    for (const CountRows& slice : slices) add_column_sums(slice, totals);
    kernel->begin_sweep(sweep);
    kernel->sample(1, slices[1], totals);
    if (begins_again) kernel->begin_sweep(sweep);
    kernel->sample(1, slices[1], totals);
    return kernel->assignments();
  };
  CHECK((sample_twice(false) == sample_twice(true)));
}

TEST_CASE("one chunk can follow itself through the buffers", "[.gpu]") {
  require_gpu();
  // Each round is one document, which cannot be cut, and its words need several bands.
  std::vector<WordId> words(4000);
  std::iota(words.begin(), words.end(), 0);
  const Shard shard = shard_of(std::vector(8, words));
  GpuChain chain(work_of(shard, 64, words.size(), 1, 8), uniform_start(shard, 64),
                 options_for(false, 700'000), 100);
  CAPTURE(chain.kernel().description());
  CHECK(chain.kernel().description().find("in 8 chunks, and counted as they arrive; sparse rows streamed") !=
        std::string::npos);
  chain.run(1, 2);
  chain.check_against_recount();
}

TEST_CASE("a GPU draws every token", "[.gpu]") {
  require_gpu();
  const std::uint64_t budget = GENERATE(0, 450'000);
  const Shard shard = skewed_shard(1000, 200, 20'000);
  const Work work = work_of(shard, 2, 20'000, 3, 2);
  const std::vector<std::uint64_t> frequencies = word_frequencies(shard, work.vocabulary_size);
  const Assignments start(shard.tokens(), 0);
  const auto kernel =
      make_cuda_kernel(work, start, {.memory_budget = budget, .frequencies = frequencies, .steps = 2});
  // Topic 0 is so large that no word has any weight in it.
  TopicTotals totals{1'000'000'000'000'000, 0};
  std::vector<CountRows> slices = count_slices(work, start);
  kernel->begin_sweep({.seed = 1, .iteration = 1, .priors = {.alpha = {kMinPrior, kMaxPrior}, .beta = 1}});
  for (std::size_t batch = 0; batch < work.batches.size(); ++batch)
    kernel->sample(batch, slices[batch % 3], totals);
  CHECK((kernel->assignments() == Assignments(shard.tokens(), 1)));
  CHECK(totals[1] == std::ssize(shard.words));
}

TEST_CASE("a GPU takes corpora at the extremes", "[.gpu]") {
  require_gpu();
  const bool lone_rank = GENERATE(false, true);
  const auto [name, shard, topics] = GENERATE(table<std::string, Shard, std::uint32_t>(
      {{"no documents", shard_of({}), 3},
       {"only empty documents", shard_of({{}, {}}), 3},
       {"more topics than tokens", shard_of({{0, 1}, {}, {1}}), 500},
       {"one word 300,000 times", shard_of({std::vector<WordId>(300'000, 1), {0, 1}}), 3},
       {"counts past a narrow entry", shard_of({std::vector<WordId>(3000, 1), {0, 1}}), 1000}}));
  CAPTURE(name, lone_rank);
  GpuChain chain(work_of(shard, topics, 2, 3), uniform_start(shard, topics), options_for(lone_rank, 0, 0));
  chain.run(1, 1);
  chain.check_against_recount();
}

TEST_CASE("rows with more tokens than their words have are refused", "[.gpu]") {
  require_gpu();
  const Shard shard = shard_of({{0, 0}});
  const std::vector<std::uint64_t> frequencies{2};
  const auto kernel =
      make_cuda_kernel(work_of(shard, 1000, 1), Assignments{0, 0}, {.frequencies = frequencies});
  kernel->begin_sweep({.seed = 1, .iteration = 1, .priors = {.alpha = std::vector(1000, 1e3), .beta = 1e3}});
  // Three entries do not fit the row's room as they come; two fit until the tokens move.
  const Topic entries = GENERATE(2, 3);
  CountRows rows(1000);
  for (Topic topic = 0; topic < entries; ++topic) rows.push(topic, 5);
  rows.end_row();
  TopicTotals totals(1000, 5);
  CHECK_THROWS_AS(kernel->sample(0, rows, totals), Error);
}

}  // namespace
}  // namespace lyre::test
