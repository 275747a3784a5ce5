#include <algorithm>
#include <utility>
#include <vector>

#include "core/blank_assignments.hpp"
#include "core/parallel.hpp"
#include "core/parallel_rows.hpp"
#include "cpu/batch_sampler.hpp"
#include "cpu/orders.hpp"
#include "sampler/word_sort.hpp"

namespace lyre::cpu {
namespace {

/// Samples word by word. Documents are the inner rows, and stay unpacked from sweep to sweep.
class WordKernel final : public Kernel {
 public:
  WordKernel(const Work& work, std::span<const Topic> start, CpuOptions options)
      : shard_(*work.shard),
        topics_(work.topics),
        threads_(options.threads),
        used_(shard_, work.vocabulary_size, threads_),
        sampler_(work, options),
        rounds_(batches_by_round(work)),
        words_(work.batches.size()) {
    Tokens& tokens = sampler_.tokens;
    tokens.inner_rows = NarrowVector::under(shard_.documents());
    tokens.inner_rows.resize(shard_.tokens() + kLookAhead);
    tokens.inner_rows.set(shard_.tokens(), kNoRowsAhead);
    tokens.topics.resize(shard_.tokens());
    sort_rounds(
        [&](std::size_t batch) -> std::span<const WordId> { return work.batches[batch].words; },
        [&](std::uint32_t round, WordSort& sort) {
          tokens.inner_rows.edit([&]<typename Stored>(std::span<Stored> rows) {
            sort.place_tokens([inner_rows = rows.data(), to = tokens.topics.data(), from = start.data()](
                                  std::uint32_t document, std::uint64_t token, std::uint64_t place) {
              inner_rows[place] = static_cast<Stored>(document);
              to[place] = from[token];
            });
          });
          plan_round(work, rounds_[round], sort.runs);
        });
    count_documents(start);
  }

  void begin_sweep(const Sweep& sweep) override {
    sampler_.begin_sweep(sweep);
    CpuOptions options = sampler_.options();
    if (sweep.alphas != nullptr) options.layout = RowLayout::kDense;
    if (options.layout == RowLayout::kAuto && rows_share_many_topics()) options.layout = RowLayout::kDense;
    tidy_inner_rows(documents_, size_, options, document_cuts());
  }

  void sample(std::size_t batch, CountRows& rows, TopicTotals& totals) override {
    sampler_.sample(batch, *documents_, rows, totals, nullptr);
  }

  std::optional<std::uint64_t> sample_part(std::size_t batch, CountRows& rows, TopicTotals& totals,
                                           const std::function<bool()>& time_is_up) override {
    return sampler_.sample(batch, *documents_, rows, totals, &time_is_up);
  }

  /// Sorting again saves storing where each token went.
  [[nodiscard]] Assignments assignments() const override {
    Assignments assignments = blank_assignments(shard_.tokens(), threads_);
    sort_rounds([&](std::size_t batch) -> std::span<const WordId> { return words_[batch]; },
                [&](std::uint32_t /*round*/, WordSort& sort) {
                  sort.place_tokens([to = assignments.data(), from = sampler_.tokens.topics.data()](
                                        std::uint32_t /*document*/, std::uint64_t token,
                                        std::uint64_t place) { to[token] = from[place]; });
                });
    return assignments;
  }

  [[nodiscard]] CountHistogram document_histogram() const override {
    CountHistogram histogram(topics_);
    add_in_parts(histogram, document_cuts(), shard_.tokens() / kTokensInCell, threads_,
                 [&](std::size_t first, std::size_t last, CountHistogram& part) {
                   const auto add = [&](Topic topic, Count count) { part.add(topic, count); };
                   std::visit(
                       [&](const auto& rows) {
                         for (std::size_t row = first; row < last; ++row)
                           rows.for_each(static_cast<std::uint32_t>(row), add);
                       },
                       *documents_);
                 });
    return histogram;
  }

  [[nodiscard]] std::string description() const override { return sampler_.description(); }

 private:
  static constexpr std::uint64_t kTokensInCell = 2;  ///< Of a document, as a guess.

  template <typename WordsOf, typename Use>
  void sort_rounds(WordsOf words_of, Use use) const {
    WordSort::Documents documents{.rounds = static_cast<std::uint32_t>(rounds_.size())};
    for (; documents.round < documents.rounds; ++documents.round) {
      std::vector<std::span<const WordId>> lists;
      for (const std::size_t batch : rounds_[documents.round]) lists.push_back(words_of(batch));
      WordSort sort(shard_, used_, documents, lists, threads_);
      for (const Runs& runs : sort.runs) documents.first_place += runs.tokens();
      use(documents.round, sort);
    }
  }

  void plan_round(const Work& work, std::span<const std::size_t> batches, std::span<Runs> runs) {
    std::uint64_t tokens = 1;
    for (const Runs& in_batch : runs) tokens += in_batch.tokens();
    parallel_for(threads_, batches.size(), [&](std::size_t index, int /*thread*/) {
      const std::size_t batch = batches[index];
      words_[batch].reserve(runs[index].size());
      for (const std::uint32_t row : runs[index].rows)
        words_[batch].push_back(work.batches[batch].words[row]);
      // A document's tokens are spread over all the batches of its round.
      const std::size_t steps = ((kStepsInRound * runs[index].tokens()) + (tokens / 2)) / tokens;
      sampler_.plan(batch, std::move(runs[index]), std::max<std::size_t>(steps, 1));
    });
  }

  /// Measured: a sparse draw pays as much for a topic that its word and its document share as a dense draw
  /// does for ten. This asks a few tokens, evenly spaced.
  [[nodiscard]] bool rows_share_many_topics() const {
    constexpr std::uint64_t kDenseTopicsForShared = 10;
    constexpr std::uint64_t kMostProbes = 128;
    if (shard_.tokens() * 2 <= std::uint64_t{topics_} * shard_.documents()) return false;
    const std::uint64_t most_read = std::uint64_t{4} * topics_;  // Of a word's tokens.
    const std::uint64_t stride = std::max(4 * most_read, shard_.tokens() / kMostProbes);
    const Tokens& tokens = sampler_.tokens;
    std::vector<std::uint64_t> last_probe(topics_);  // Whose word has the topic.
    std::uint64_t probes = 0;
    std::uint64_t shared = 0;
    for (std::size_t batch = 0; batch < words_.size(); ++batch) {
      const std::vector<std::uint64_t>& offsets = sampler_.runs(batch).offsets;
      const std::uint64_t first = (offsets.front() + stride - 1) / stride * stride;
      for (std::uint64_t token = first; token < offsets.back(); token += stride) {
        ++probes;
        const auto end = std::ranges::upper_bound(offsets, token);
        const std::uint64_t step = 1 + ((*end - end[-1]) / most_read);
        for (std::uint64_t other = end[-1]; other < *end; other += step)
          last_probe[tokens.topics[other]] = probes;
        const auto count = [&](Topic topic, Count /*count*/) {
          shared += last_probe[topic] == probes ? 1 : 0;
        };
        std::visit([&](const auto& rows) { rows.for_each(tokens.inner_rows[token], count); }, *documents_);
      }
    }
    return shared * kDenseTopicsForShared >= probes * topics_;
  }

  [[nodiscard]] std::vector<std::size_t> document_cuts() const {
    return cut_evenly(shard_.documents(), threads_,
                      [&](std::size_t document) { return shard_.offsets[document] + document; });
  }

  void count_documents(std::span<const Topic> start) {
    size_ = {.topics = topics_, .tokens = shard_.tokens(), .entries = shard_.tokens() / kTokensInCell};
    for (std::size_t document = 0; document < shard_.documents(); ++document) {
      size_.longest = std::max<std::uint64_t>(size_.longest, shard_.length(document));
    }
    fill_inner_rows(*documents_, size_, sampler_.options(), document_cuts(),
                    [&](std::size_t first, std::size_t last, CountRows& part) {
                      TopicTally tally(topics_);
                      for (std::size_t document = first; document < last; ++document) {
                        append_document(shard_, document, start, tally, part);
                      }
                    });
  }

  const Shard& shard_;
  std::uint32_t topics_;
  int threads_;
  UsedWords used_;
  BatchSampler sampler_;
  std::vector<std::vector<std::size_t>> rounds_;  ///< The batches of each.
  std::vector<std::vector<WordId>> words_;        ///< Of each batch's runs.
  InnerSize size_;
  std::unique_ptr<InnerRows> documents_ = std::make_unique<InnerRows>();
};

}  // namespace

std::unique_ptr<Kernel> make_word_kernel(const Work& work, std::span<const Topic> start, CpuOptions options) {
  return std::make_unique<WordKernel>(work, start, options);
}

}  // namespace lyre::cpu
