#include "train/sample_sum.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "store/model_file.hpp"

namespace lyre {

void check_room_for_samples(const Corpus& corpus, std::uint64_t samples) {
  const std::uint64_t most = kMaxCount / std::ranges::max(corpus.frequencies);
  if (samples <= std::max<std::uint64_t>(most, 1)) return;
  throw InputError(
      fmt::format("train.average_last may be {} at most for this corpus, or its commonest word's "
                  "counts would overflow",
                  most));
}

void add_sample(OwnedTable& sum, Trainer& trainer) {
  std::size_t slice = 0;
  trainer.visit_owned_rows(
      [&](std::span<const WordId> words, const CountRows& rows) {
        if (sum.samples == 0) {
          sum.counts.push_back({.words = {words.begin(), words.end()}, .rows = rows.clone()});
        } else {
          sum.counts[slice].rows = sum_rows(sum.counts[slice].rows, rows);
        }
        ++slice;
      },
      [&](std::span<const WordId> words, const ExpectedRows& rows) {
        sum.expected.push_back({.words = {words.begin(), words.end()}, .rows = rows.clone()});
      });
  const std::vector<double> totals = trainer.totals();
  sum.totals.resize(totals.size());
  std::ranges::transform(sum.totals, totals, sum.totals.begin(), std::plus());
  ++sum.samples;
}

OwnedTable read_sample_sum(Communicator& world, const std::filesystem::path& path, Trainer& trainer) {
  OwnedTable sum;
  std::vector<std::vector<WordId>> word_lists;
  trainer.visit_owned_rows([&](std::span<const WordId> words, const CountRows& /*rows*/) {
    word_lists.emplace_back(words.begin(), words.end());
  });
  world.agree([&] {
    const ModelFile file(path);
    sum.samples = file.summary().samples;
    sum.totals = file.summary().totals;
    const auto source = [&](const WordRowVisitor& visit) { file.visit_rows(visit); };
    for (CountRows& rows : pick_rows(source, trainer.priors().topics(), word_lists)) {
      sum.counts.push_back({.words = std::move(word_lists[sum.counts.size()]), .rows = std::move(rows)});
    }
  });
  return sum;
}

}  // namespace lyre
