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

/// Samples document by document. Documents are the outer rows, and stay packed; the rows of a batch's words
/// are unpacked as they arrive.
class DocumentKernel final : public Kernel {
 public:
  DocumentKernel(const Work& work, std::span<const Topic> start, CpuOptions options)
      : shard_(*work.shard),
        topics_(work.topics),
        threads_(options.threads),
        used_(shard_, work.vocabulary_size, threads_),
        sampler_(work, options),
        batches_(work.batches.size()),
        rewriter_(threads_) {
    // Each batch has its own padding, because the next one's numbers are of other rows.
    sampler_.tokens.inner_rows = NarrowVector::under(work.vocabulary_size);
    sampler_.tokens.inner_rows.resize(shard_.tokens() + (kLookAhead * batches_.size()));
    sampler_.tokens.topics.resize(sampler_.tokens.inner_rows.size());
    for (std::vector<std::size_t>& batches : batches_by_round(work))
      add_round(work, std::move(batches), start);
    std::uint64_t first_place = 0;
    for (std::uint32_t round = 0; round < work.rounds; ++round) place_tokens(round, start, first_place);
  }

  void begin_sweep(const Sweep& sweep) override { sampler_.begin_sweep(sweep); }

  void sample(std::size_t batch, CountRows& rows, TopicTotals& totals) override {
    visit(batch, rows, totals, nullptr);
  }

  std::optional<std::uint64_t> sample_part(std::size_t batch, CountRows& rows, TopicTotals& totals,
                                           const std::function<bool()>& time_is_up) override {
    return visit(batch, rows, totals, &time_is_up);
  }

  [[nodiscard]] Assignments assignments() const override {
    Assignments assignments = blank_assignments(shard_.tokens(), threads_);
    for (std::uint32_t round = 0; round < rounds_.size(); ++round) {
      for_each_token(round, places_of_words(round), rounds_[round].starts,
                     [&](std::uint64_t token, Place /*place*/, const Cursor& cursor, bool /*starts_run*/) {
                       assignments[token] = sampler_.tokens.topics[cursor.token];
                     });
    }
    return assignments;
  }

  [[nodiscard]] CountHistogram document_histogram() const override {
    CountHistogram histogram(topics_);
    for (const Round& round : rounds_) add_cells(histogram, round.documents, threads_);
    return histogram;
  }

  [[nodiscard]] std::string description() const override { return sampler_.description(); }

 private:
  struct BatchWords {
    std::uint32_t round = 0;
    std::vector<std::uint32_t> rows;  ///< Those that have tokens here, which are the inner rows.
    std::vector<WordId> words;
  };
  struct Place {
    std::uint32_t batch = 0;  ///< Among the round's.
    std::uint32_t inner_row = 0;
  };
  /// How far a range of documents has got in a batch.
  struct Cursor {
    std::uint64_t token = 0;
    std::uint32_t runs = 0;
    std::uint32_t document = ~0U;  ///< Among the round's.
  };
  using Cursors = std::vector<std::vector<Cursor>>;  ///< By range, then by batch.
  struct Round {
    std::vector<std::size_t> batches;
    std::vector<std::size_t> cuts;  ///< Between ranges of the round's documents.
    CountRows documents;
    Cursors starts;
  };

  std::uint64_t visit(std::size_t batch, CountRows& rows, TopicTotals& totals,
                      const std::function<bool()>* time_is_up) {
    const std::vector<std::uint32_t>& used = batches_[batch].rows;
    if (used.empty()) return 0;
    const std::vector<std::size_t> cuts = cut_evenly(used.size(), threads_, [&](std::size_t index) {
      return index + rows.offsets()[index < used.size() ? used[index] : rows.rows()];
    });
    unpack(rows, used, cuts);
    const std::uint64_t sampled =
        sampler_.sample(batch, words_, rounds_[batches_[batch].round].documents, totals, time_is_up);

    rewriter_.begin(rows, used);
    parallel_for(threads_, cuts.size() - 1, [&](std::size_t range, int thread) {
      TopicTally tally(topics_);
      CountRows packed(topics_);
      for (auto index = static_cast<std::uint32_t>(cuts[range]); index < cuts[range + 1]; ++index) {
        std::visit(
            [&](const auto& form) {
              form.for_each(index, [&](Topic topic, Count count) { tally.add(topic, count); });
            },
            words_);
        packed.clear();
        tally.drain([&](Topic topic, Count count) { packed.push(topic, count); });
        rewriter_.replace(index, packed.units(), thread);
      }
    });
    rewriter_.finish();
    return sampled;
  }

  /// Word rows count other ranks' tokens too, so only the rows themselves say how wide a cell must be.
  void unpack(const CountRows& rows, std::span<const std::uint32_t> used, std::span<const std::size_t> cuts) {
    std::vector<InnerSize> sizes(cuts.size() - 1);
    parallel_for(threads_, sizes.size(), [&](std::size_t range, int /*thread*/) {
      InnerSize size;
      for (const std::uint32_t row : used.first(cuts[range + 1]).subspan(cuts[range])) {
        std::uint64_t tokens = 0;
        rows.for_each(row, [&](Topic /*topic*/, Count count) {
          tokens += count;
          ++size.entries;
        });
        size.tokens += tokens;
        size.longest = std::max(size.longest, tokens);
      }
      sizes[range] = size;
    });
    InnerSize all{.topics = topics_};
    for (const InnerSize& size : sizes) {
      all.tokens += size.tokens;
      all.entries += size.entries;
      all.longest = std::max(all.longest, size.longest);
    }
    fill_inner_rows(words_, all, sampler_.options(), cuts,
                    [&](std::size_t first, std::size_t last, CountRows& part) {
                      for (const std::uint32_t row : used.first(last).subspan(first))
                        part.append(rows, row, row + 1);
                    });
  }

  void add_round(const Work& work, std::vector<std::size_t> batches, std::span<const Topic> start) {
    const auto number = static_cast<std::uint32_t>(rounds_.size());
    std::vector<std::span<const WordId>> lists;
    lists.reserve(batches.size());
    for (const std::size_t batch : batches) lists.emplace_back(work.batches[batch].words);
    WordSort sort(shard_, used_, {.round = number, .rounds = work.rounds}, lists, threads_);
    for (std::size_t index = 0; index < batches.size(); ++index) {
      BatchWords& batch =
          batches_[batches[index]] = {.round = number, .rows = std::move(sort.runs[index].rows), .words = {}};
      for (const std::uint32_t row : batch.rows) batch.words.push_back(lists[index][row]);
    }

    const auto in_shard = [&](std::size_t index) {
      return std::min(number + (index * work.rounds), shard_.documents());
    };
    std::vector<std::size_t> cuts =
        cut_evenly((shard_.documents() + work.rounds - 1 - number) / work.rounds, threads_,
                   [&](std::size_t index) { return shard_.offsets[in_shard(index)] + index; });
    CountRows documents =
        build_rows(topics_, cuts, threads_, [&](std::size_t first, std::size_t last, CountRows& part) {
          TopicTally tally(topics_);
          for (std::size_t index = first; index < last; ++index)
            append_document(shard_, in_shard(index), start, tally, part);
        });
    rounds_.push_back({.batches = std::move(batches),
                       .cuts = std::move(cuts),
                       .documents = std::move(documents),
                       .starts = {}});
  }

  /// A counting sort of the round's tokens by batch.
  void place_tokens(std::uint32_t number, std::span<const Topic> start, std::uint64_t& next_place) {
    Round& round = rounds_[number];
    Tokens& tokens = sampler_.tokens;
    const std::vector<Place> places = places_of_words(number);
    round.starts = for_each_token(number, places,
                                  Cursors(round.cuts.size() - 1, std::vector<Cursor>(round.batches.size())),
                                  [](auto&&... /*unused*/) {});
    std::vector<Runs> runs(round.batches.size());
    for (std::size_t batch = 0; batch < runs.size(); ++batch) {
      std::uint32_t next_run = 0;
      for (std::vector<Cursor>& range : round.starts) {
        const Cursor counted = std::exchange(range[batch], {.token = next_place, .runs = next_run});
        next_place += counted.token;
        next_run += counted.runs;
      }
      runs[batch].rows.resize(next_run);
      runs[batch].offsets.assign(next_run + std::size_t{1}, next_place);
      tokens.inner_rows.set(next_place, kNoRowsAhead);
      next_place += kLookAhead;
    }
    for_each_token(number, places, round.starts,
                   [&](std::uint64_t token, Place place, const Cursor& cursor, bool starts_run) {
                     tokens.inner_rows.set(cursor.token, place.inner_row);
                     tokens.topics[cursor.token] = start[token];
                     if (!starts_run) return;
                     runs[place.batch].rows[cursor.runs - 1] = cursor.document;
                     runs[place.batch].offsets[cursor.runs - 1] = cursor.token;
                   });
    parallel_for(threads_, runs.size(), [&](std::size_t index, int /*thread*/) {
      // All a word's tokens are in one batch, however small that is.
      constexpr std::size_t kFewestSteps = 8;
      sampler_.plan(round.batches[index], std::move(runs[index]),
                    std::max(kFewestSteps, 2 * kStepsInRound / runs.size()));
    });
  }

  /// Calls visit(index in the shard, Place, Cursor, whether it starts a run) for each token of a round, from
  /// all threads. Returns where the cursors end.
  template <typename Visit>
  Cursors for_each_token(std::uint32_t round, std::span<const Place> places, Cursors cursors,
                         Visit visit) const {
    const std::vector<std::size_t>& cuts = rounds_[round].cuts;
    parallel_for(threads_, cursors.size(), [&](std::size_t range, int /*thread*/) {
      std::vector<Cursor> own = cursors[range];
      for (auto index = static_cast<std::uint32_t>(cuts[range]); index < cuts[range + 1]; ++index) {
        const std::size_t document = round + (index * rounds_.size());
        for (std::uint64_t token = shard_.offsets[document]; token < shard_.offsets[document + 1]; ++token) {
          const Place place = places[used_.number(shard_.words[token])];
          Cursor& cursor = own[place.batch];
          const bool starts_run = std::exchange(cursor.document, index) != index;
          cursor.runs += starts_run ? 1 : 0;
          visit(token, place, cursor, starts_run);
          ++cursor.token;
        }
      }
      cursors[range] = std::move(own);
    });
    return cursors;
  }

  /// By the words' numbers in used_.
  [[nodiscard]] std::vector<Place> places_of_words(std::uint32_t round) const {
    std::vector<Place> places(used_.size());
    parallel_for(threads_, rounds_[round].batches.size(), [&](std::size_t index, int /*thread*/) {
      const std::vector<WordId>& words = batches_[rounds_[round].batches[index]].words;
      for (std::uint32_t row = 0; row < words.size(); ++row) {
        places[used_.number(words[row])] = {.batch = static_cast<std::uint32_t>(index), .inner_row = row};
      }
    });
    return places;
  }

  const Shard& shard_;
  std::uint32_t topics_;
  int threads_;
  UsedWords used_;
  BatchSampler sampler_;
  std::vector<BatchWords> batches_;
  std::vector<Round> rounds_;
  InnerRows words_;  ///< Refilled for each batch.
  RowRewriter rewriter_;
};

}  // namespace

std::unique_ptr<Kernel> make_document_kernel(const Work& work, std::span<const Topic> start,
                                             CpuOptions options) {
  return std::make_unique<DocumentKernel>(work, start, options);
}

}  // namespace lyre::cpu
