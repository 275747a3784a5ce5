#include "models/plsi/em_start.hpp"

#include <algorithm>
#include <numeric>

#include "core/random.hpp"

namespace lyre {
namespace {

/// Topics that start nearly alike part along the corpus's strongest themes. Those that start far apart keep
/// their accidents, and end with a lower likelihood.
void share_out(Random random, std::uint64_t tokens, std::span<float> row) {
  constexpr float kSpread = 0.3F;
  double sum = 0;
  for (float& cell : row) {
    cell = 1 + (kSpread * unit_float(random.next()));
    sum += cell;
  }
  const auto scale = static_cast<float>(static_cast<double>(tokens) / sum);
  for (float& cell : row) cell *= scale;
}

}  // namespace

EmState starting_em_state(const Shard& shard, std::span<const std::uint64_t> frequencies,
                          std::uint32_t topics, std::uint64_t seed, int threads) {
  ExpectedRows documents = ExpectedRows::zeros(topics, shard.documents());
  for (std::size_t document = 0; document < shard.documents(); ++document) {
    std::ranges::fill(documents.row(document),
                      static_cast<float>(shard.length(document)) / static_cast<float>(topics));
  }

  const Random start(seed, Purpose::kStart);
  const auto word_rows = [=](std::span<const WordId> words) {
    ExpectedRows rows = ExpectedRows::zeros(topics, words.size());
#pragma omp parallel for num_threads(threads)
    for (std::size_t row = 0; row < words.size(); ++row) {
      share_out(start.keyed(words[row]), frequencies[words[row]], rows.row(row));
    }
    return rows;
  };
  // The rows' true totals are near these, and one random start is as good as another.
  const auto tokens = static_cast<double>(std::reduce(frequencies.begin(), frequencies.end()));
  return {.documents = std::move(documents),
          .table = {.totals = std::vector(topics, tokens / topics), .rows = word_rows}};
}

Priors smoothing_priors(const ModelOptions& model) {
  constexpr double kAlphaSum = 1;
  constexpr double kBeta = 0.01;
  return {.alpha = model.alpha.value_or(std::vector(model.topics, kAlphaSum / model.topics)),
          .beta = model.beta.value_or(kBeta)};
}

}  // namespace lyre
