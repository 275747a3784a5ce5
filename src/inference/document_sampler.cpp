// A token's topic k has the mass (count_k + alpha_k) p(word | k). Only the few topics that have a count are
// visited in a draw. What is averaged is each draw's probabilities, which are less noisy than its outcome.

#include "inference/document_sampler.hpp"

#include <algorithm>

namespace lyre {
namespace {

/// A short document is noisier and cheaper, so it gets more sweeps.
constexpr std::size_t kDrawsInDocument = 4000;
constexpr std::size_t kFewestSweeps = 20;
constexpr std::size_t kMostSweeps = 100;

/// The place among `size` masses at which `left` runs out, or else `size`.
template <typename Mass>
std::size_t spend_on(float& left, std::size_t size, Mass mass) {
  std::size_t at = 0;
  for (; at < size; ++at) {
    left -= mass(at);
    if (left < 0) break;
  }
  return at;
}

}  // namespace

DocumentSampler::DocumentSampler(const TopicWeights& model) : model_(&model), masses_(model.topics()) {
  for (std::size_t topic = 0; topic < model.topics(); ++topic)
    inverse_mass_.push_back(static_cast<float>(1 / model.mass(topic)));
}

void DocumentSampler::refine(NarrowSpan words, std::span<const double> alpha, std::span<float> tokens) {
  if (words.empty() || words.size() > kMostTokens) return;
  alpha_.assign(alpha.begin(), alpha.end());
  lay_out(words);
  Random random(1, Purpose::kInference);
  for (const WordId word : sorted_) random = random.keyed(word);
  start(tokens, random);

  const std::size_t sweeps = std::clamp(kDrawsInDocument / words.size(), kFewestSweeps, kMostSweeps);
  const std::size_t burn_in = sweeps / 5;
  sums_.assign(alpha_.size(), 0);
  for (std::size_t done = 0; done < sweeps; ++done) sweep(done >= burn_in, random);
  for (std::size_t word = 0; word < words_.size(); ++word) {
    const std::span<const float> chances = chances_of(word);
    for (std::size_t topic = 0; topic < sums_.size(); ++topic)
      sums_[topic] += words_[word].credit * alpha_[topic] * chances[topic];
  }
  std::ranges::transform(sums_, tokens.begin(), [&](double sum) {
    return static_cast<float>(sum / static_cast<double>(sweeps - burn_in));
  });
}

void DocumentSampler::lay_out(NarrowSpan words) {
  sorted_.assign(words.begin(), words.end());
  std::ranges::sort(sorted_);
  words_.clear();
  chances_.clear();
  for (std::size_t at = 0; at < sorted_.size(); ++at) {
    if (at == 0 || sorted_[at] != sorted_[at - 1]) {
      chances_.resize(chances_.size() + alpha_.size(), static_cast<float>(model_->priors().beta));
      const std::span<float> chances = std::span(chances_).last(alpha_.size());
      const auto [topics, weights] = model_->row(sorted_[at]);
      for (std::size_t entry = 0; entry < topics.size(); ++entry) chances[topics[entry]] += weights[entry];
      float prior_mass = 0;
      for (std::size_t topic = 0; topic < chances.size(); ++topic) {
        chances[topic] *= inverse_mass_[topic];
        prior_mass += alpha_[topic] * chances[topic];
      }
      words_.push_back({.prior_mass = prior_mass});
    }
    ++words_.back().tokens;
  }
}

void DocumentSampler::start(std::span<const float> tokens, Random& random) {
  counts_.assign(alpha_.size(), 0);
  present_.clear();
  assignments_.clear();
  for (std::size_t word = 0; word < words_.size(); ++word) {
    const std::span<const float> chances = chances_of(word);
    float total = 0;
    for (std::size_t topic = 0; topic < chances.size(); ++topic)
      total += masses_[topic] = (tokens[topic] + alpha_[topic]) * chances[topic];
    for (std::size_t copy = 0; copy < words_[word].tokens; ++copy) {
      float left = total * unit_float(random.next());
      assignments_.push_back(static_cast<Topic>(
          spend_on(left, chances.size() - 1, [&](std::size_t topic) { return masses_[topic]; })));
      add(assignments_.back());
    }
  }
}

void DocumentSampler::sweep(bool counts, Random& random) {
  auto topic = assignments_.begin();
  for (std::size_t word = 0; word < words_.size(); ++word) {
    const std::span<const float> chances = chances_of(word);
    for (std::size_t copy = 0; copy < words_[word].tokens; ++copy, ++topic) {
      if (--counts_[*topic] == 0) std::erase(present_, *topic);
      float total = words_[word].prior_mass;
      for (std::size_t at = 0; at < present_.size(); ++at)
        total += masses_[at] = counts_[present_[at]] * chances[present_[at]];
      if (counts) {
        const float credit = 1 / total;
        words_[word].credit += credit;
        for (std::size_t at = 0; at < present_.size(); ++at) sums_[present_[at]] += credit * masses_[at];
      }
      float left = total * unit_float(random.next());
      const std::size_t place = spend_on(left, present_.size(), [&](std::size_t at) { return masses_[at]; });
      *topic = place < present_.size()
                   ? present_[place]
                   : static_cast<Topic>(spend_on(
                         left, chances.size() - 1,
                         [&](std::size_t other) { return alpha_[other] * chances[other]; }));
      add(*topic);
    }
  }
}

void DocumentSampler::add(Topic topic) {
  if (++counts_[topic] == 1) present_.push_back(topic);
}

}  // namespace lyre
