#include "run/sample_sum.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace lyre {

void SampleSum::check_room(const Corpus& corpus, std::uint64_t samples) {
  const std::uint64_t most = kMaxCount / std::ranges::max(corpus.frequencies);
  if (samples <= std::max<std::uint64_t>(most, 1)) return;
  throw InputError(
      fmt::format("train.average_last may be {} at most for this corpus, or its commonest word's "
                  "counts would overflow",
                  most));
}

void SampleSum::add(Trainer& trainer) {
  std::size_t slice = 0;
  trainer.visit_owned_rows([&](std::span<const WordId> words, const CountRows& rows) {
    if (samples_ == 0) {
      slices_.push_back({.words = {words.begin(), words.end()}, .rows = rows.clone()});
    } else {
      slices_[slice].rows = sum_rows(slices_[slice].rows, rows);
    }
    ++slice;
  });
  const std::vector<double> totals = trainer.totals();
  totals_.resize(totals.size());
  std::ranges::transform(totals_, totals, totals_.begin(), std::plus());
  ++samples_;
}

void SampleSum::restore(Communicator& world, const std::filesystem::path& path, Trainer& trainer) {
  std::vector<std::vector<WordId>> word_lists;
  trainer.visit_owned_rows([&](std::span<const WordId> words, const CountRows& /*rows*/) {
    word_lists.emplace_back(words.begin(), words.end());
  });
  world.agree([&] {
    const ModelFile file(path);
    samples_ = file.summary().samples;
    totals_ = file.summary().totals;
    const auto source = [&](const WordRowVisitor& visit) { file.visit_rows(visit); };
    for (CountRows& rows : pick_rows(source, trainer.priors().topics(), word_lists)) {
      slices_.push_back({.words = std::move(word_lists[slices_.size()]), .rows = std::move(rows)});
    }
  });
}

void SampleSum::save(Communicator& world, const std::filesystem::path& path, const Corpus& corpus,
                     const ChainState& state) const {
  const ModelSummary summary{.iteration = state.iteration,
                             .documents = corpus.documents,
                             .tokens = corpus.tokens,
                             .priors = state.priors,
                             .totals = totals_,
                             .preparation = to_json(corpus.preparation),
                             .samples = samples_};
  save_model(world, path, summary, corpus, slices_);
}

}  // namespace lyre
