#include "generate/planted_model.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace lyre {

AliasTable::AliasTable(std::span<const double> weights) : cells_(weights.size()) {
  const double mean =
      std::accumulate(weights.begin(), weights.end(), 0.0) / static_cast<double>(weights.size());
  std::vector<double> left;
  std::vector<std::uint32_t> small;
  std::vector<std::uint32_t> large;
  for (std::uint32_t index = 0; index < weights.size(); ++index) {
    left.push_back(weights[index] / mean);
    (left.back() < 1 ? small : large).push_back(index);
  }
  while (!small.empty() && !large.empty()) {
    const std::uint32_t donor = large.back();
    cells_[small.back()] = {static_cast<float>(left[small.back()]), donor};
    left[donor] -= 1 - left[small.back()];
    small.pop_back();
    if (left[donor] < 1) {
      large.pop_back();
      small.push_back(donor);
    }
  }
}

PlantedModel::PlantedModel(const GenerateOptions& options)
    : options_(options), shares_(fill_word_tables()), topics_(shares_) {}

std::uint64_t PlantedModel::words_of(std::uint64_t topic) const {
  return (options_.words - topic + options_.topics - 1) / options_.topics;
}

std::vector<double> PlantedModel::fill_word_tables() {
  for (std::uint64_t start = 0; start < words_of(0); start += 1 + (start / 32))
    group_starts_.push_back(start);
  group_starts_.push_back(words_of(0));

  std::vector<double> shares;
  for (std::uint64_t topic = 0; topic < options_.topics; ++topic) {
    std::vector<double> weights;
    for (std::size_t group = 0; group_starts_[group] < words_of(topic); ++group) {
      const auto first = static_cast<double>(group_starts_[group]);
      const auto end = static_cast<double>(std::min(group_starts_[group + 1], words_of(topic)));
      const double middle_rank =
          ((first + end - 1) / 2 * static_cast<double>(options_.topics)) + static_cast<double>(topic + 1);
      weights.push_back((end - first) * std::pow(middle_rank, -options_.zipf));
    }
    groups_.emplace_back(weights);
    shares.push_back(std::accumulate(weights.begin(), weights.end(), 0.0));
  }
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares) share /= total;
  return shares;
}

void PlantedModel::draw_document(Random random, std::span<Topic> topics, std::span<WordId> words) const {
  for (std::size_t token = 0; token < topics.size(); ++token) {
    // Polya's urn gives the Dirichlet's draws without a proportion for each topic.
    const auto earlier =
        static_cast<std::size_t>(random.uniform() * (static_cast<double>(token) + options_.alpha_sum));
    topics[token] = earlier < token ? topics[earlier] : static_cast<Topic>(topics_.draw(random.next()));

    const std::uint64_t owner =
        random.uniform() < options_.mixing ? topics_.draw(random.next()) : topics[token];
    const std::uint32_t group = groups_[owner].draw(random.next());
    const std::uint64_t first = group_starts_[group];
    const std::uint64_t size = std::min(group_starts_[group + 1], words_of(owner)) - first;
    const std::uint64_t place = first + (((random.next() >> 32U) * size) >> 32U);
    words[token] = static_cast<WordId>((place * options_.topics) + owner);
  }
}

}  // namespace lyre
