#include "effects/topic_chain.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/random.hpp"
#include "cpu/cpu_kernel.hpp"

namespace lyre {
namespace {

/// Each token's topic is drawn given its document's shares and its word's weights.
Assignments draw_from_fit(const TopicWeights& model, const Shard& documents, std::span<const float> fitted,
                          int threads) {
  const std::size_t topics = model.topics();
  Assignments assignments(documents.tokens());
  for_each_piece(documents, threads, [&](std::size_t first, std::size_t end, int /*thread*/) {
    std::vector<double> lean(topics);
    std::vector<double> sums;
    for (std::size_t document = first; document < end; ++document) {
      for (std::size_t topic = 0; topic < topics; ++topic)
        lean[topic] = (fitted[(document * topics) + topic] + kMinPrior) / model.mass(topic);
      Random random = Random(1, Purpose::kInference).keyed(document);
      for (std::uint64_t token = documents.offsets[document]; token < documents.offsets[document + 1];
           ++token) {
        const WeightRow row = model.row(documents.words[token]);
        sums.clear();
        double sum = 0;
        for (std::size_t at = 0; at < row.topics.size(); ++at)
          sums.push_back(sum += lean[row.topics[at]] * row.weights[at]);
        assignments[token] =
            sums.empty() ? static_cast<Topic>(random.below(topics))
                         : row.topics[std::upper_bound(sums.begin(), sums.end() - 1, random.uniform() * sum) -
                                      sums.begin()];
      }
    }
  });
  return assignments;
}

/// The weight that the documents do not account for, which came from seed words or an earlier model.
CountRows weights_from_elsewhere(const TopicWeights& model, const Shard& documents) {
  const std::vector<std::uint64_t> frequencies = word_frequencies(documents, model.words());
  CountRows rows(model.topics());
  for (WordId word = 0; word < model.words(); ++word) {
    const WeightRow row = model.row(word);
    const double own =
        static_cast<double>(frequencies[word]) / std::reduce(row.weights.begin(), row.weights.end(), 0.0);
    for (std::size_t at = 0; at < row.topics.size(); ++at) {
      if (const auto count = static_cast<Count>(std::lround(row.weights[at] * (1 - own))); count > 0)
        rows.push(row.topics[at], count);
    }
    rows.end_row();
  }
  return rows;
}

}  // namespace

TopicChain::TopicChain(const TopicWeights& model, const Shard& documents, std::span<const float> fitted,
                       int threads)
    : sweep_{.seed = 0, .iteration = 0, .priors = model.priors().given({})},
      rows_(model.topics()),
      totals_(model.topics()) {
  Work work{.shard = &documents,
            .topics = model.topics(),
            .vocabulary_size = model.words(),
            .batches = {{.words = std::vector<WordId>(model.words())}}};
  std::vector<WordId>& words = work.batches[0].words;
  std::iota(words.begin(), words.end(), 0);
  const Assignments start = draw_from_fit(model, documents, fitted, threads);
  const std::span<const WordId> all_words = words;
  rows_ =
      sum_rows(count_word_topics(documents, start, work.topics, words.size(), {&all_words, 1}, threads)[0],
               weights_from_elsewhere(model, documents));
  add_column_sums(rows_, totals_);
  // Threads change the draws, so a corpus that can do without them gives the same figures on any number.
  constexpr std::uint64_t kMostTokensForOneThread = 10'000'000;
  kernel_ =
      make_cpu_kernel(work, start, {.threads = documents.tokens() > kMostTokensForOneThread ? threads : 1});
}

Assignments TopicChain::draw(int sweeps) {
  for (; sweeps > 0; --sweeps) {
    ++sweep_.iteration;
    kernel_->begin_sweep(sweep_);
    kernel_->sample(0, rows_, totals_);
  }
  return kernel_->assignments();
}

}  // namespace lyre
