#include "models/lda/likelihood.hpp"

#include <cmath>
#include <vector>

namespace lyre {
namespace {

/// std::lgamma writes the sign to a global.
double log_gamma(double value) {
  int sign = 0;
  return lgamma_r(value, &sign);
}

}  // namespace

double log_gamma_gains(std::span<const CountBin> bins, double prior) {
  const double at_zero = log_gamma(prior);
  double sum = 0;
  for (const CountBin& bin : bins) {
    sum += static_cast<double>(bin.cells) * (log_gamma(prior + static_cast<double>(bin.count)) - at_zero);
  }
  return sum;
}

Likelihood log_likelihood(const CountSummary& counts, const Priors& priors, int threads) {
  Likelihood likelihood;
  likelihood.documents = -log_gamma_gains(counts.document_lengths, priors.alpha_sum());
  std::vector<double> by_topic(priors.topics());
#pragma omp parallel for num_threads(threads) schedule(dynamic, 16) if (priors.topics() > 64)
  for (std::uint32_t topic = 0; topic < priors.topics(); ++topic) {
    by_topic[topic] = log_gamma_gains(counts.document_topics[topic], priors.alpha[topic]);
  }
  for (const double gain : by_topic) likelihood.documents += gain;
  const double beta_sum = static_cast<double>(counts.vocabulary_size) * priors.beta;
  likelihood.words =
      log_gamma_gains(counts.word_topics, priors.beta) - log_gamma_gains(counts.topic_totals, beta_sum);

  std::uint64_t tokens = 0;
  for (const CountBin& bin : counts.topic_totals) tokens += bin.cells * bin.count;
  likelihood.per_token = (likelihood.words + likelihood.documents) / static_cast<double>(tokens);
  return likelihood;
}

}  // namespace lyre
