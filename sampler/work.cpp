#include "sampler/work.hpp"

#include <algorithm>
#include <functional>
#include <mutex>
#include <optional>
#include <utility>

#include "core/large_vector.hpp"
#include "core/parallel_rows.hpp"
#include "core/topic_tally.hpp"
#include "sampler/word_sort.hpp"

namespace lyre {
namespace {

CountRows count_runs(const Runs& runs, std::size_t rows, std::span<const Topic> by_word, std::uint32_t topics,
                     int threads) {
  const auto first_run = [&](std::size_t row) -> std::size_t {
    return std::ranges::lower_bound(runs.rows, row) - runs.rows.begin();
  };
  const std::vector<std::size_t> cuts = cut_evenly(rows, threads, [&](std::size_t row) {
    const std::size_t run = first_run(row);
    return runs.offsets[run] + (run * (topics / 256)) + row;
  });
  return build_rows(topics, cuts, threads, [&](std::size_t first, std::size_t last, CountRows& part) {
    TopicTally tally(topics);
    part.reserve(last - first, 0);
    for (std::size_t row = first, run = first_run(first); row < last; ++row) {
      if (run < runs.size() && runs.rows[run] == row) {
        for (const Topic topic : by_word.first(runs.offsets[run + 1]).subspan(runs.offsets[run]))
          tally.add(topic);
        tally.drain([&](Topic topic, Count count) { part.push(topic, count); });
        ++run;
      }
      part.end_row();
    }
  });
}

}  // namespace

std::vector<CountRows> count_word_topics(const Shard& shard, std::span<const Topic> assignments,
                                         std::uint32_t topics, std::size_t vocabulary_size,
                                         std::span<const std::span<const WordId>> word_lists, int threads) {
  const UsedWords used(shard, vocabulary_size, threads);
  std::size_t listed = 0;
  for (const std::span<const WordId> words : word_lists) listed += words.size();
  // Most of a vocabulary is done in two halves, because the sort's buffer would set a run's peak memory.
  const std::size_t half = 2 * listed > vocabulary_size ? word_lists.size() / 2 : 0;

  std::vector<CountRows> tables;
  for (const auto lists : {word_lists.first(half), word_lists.subspan(half)}) {
    if (lists.empty()) continue;
    std::optional<WordSort> sort(std::in_place, shard, used, WordSort::Documents(), lists, threads);
    const std::vector<Runs> runs = std::move(sort->runs);
    LargeVector<Topic> by_word(runs.back().offsets.back());
    sort->place_tokens(
        [from = assignments.data(), to = by_word.data()](std::uint32_t /*document*/, std::uint64_t token,
                                                         std::uint64_t place) { to[place] = from[token]; });
    sort.reset();
    for (std::size_t list = 0; list < lists.size(); ++list) {
      tables.push_back(count_runs(runs[list], lists[list].size(), by_word, topics, threads));
    }
  }
  return tables;
}

void add_topic_totals(std::span<const Topic> assignments, TopicTotals& totals, int threads) {
  const std::size_t parts = std::clamp<std::size_t>(assignments.size() / (16 * totals.size()), 1, threads);
  std::mutex adding;
  parallel_for(threads, parts, [&](std::size_t part, int /*thread*/) {
    TopicTotals own(totals.size());
    const std::size_t first = part * assignments.size() / parts;
    for (const Topic topic : assignments.first((part + 1) * assignments.size() / parts).subspan(first))
      ++own[topic];
    const std::scoped_lock lock(adding);
    std::ranges::transform(totals, own, totals.begin(), std::plus());
  });
}

}  // namespace lyre
