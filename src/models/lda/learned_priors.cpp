// Minka's fixed point ("Estimating a Dirichlet distribution", 2000). With psi for digamma,
//
//     alpha_k <- alpha_k * sum_d [psi(alpha_k + n_dk) - psi(alpha_k)] / sum_d [psi(A + N_d) - psi(A)]
//
// and likewise for beta. Each prior also has a weak gamma prior whose mean is its starting value. That holds
// it where the counts say nothing of it (one topic, or one-token documents), and lets an empty topic revive.

#include "models/lda/learned_priors.hpp"

#include <algorithm>
#include <boost/math/special_functions/digamma.hpp>

namespace lyre {
namespace {

constexpr double kStartingBeta = 0.01;
constexpr std::uint64_t kLearnEvery = 10;
constexpr int kFixedPointSteps = 10;

double digamma(double value) {
  namespace policies = boost::math::policies;
  return boost::math::digamma(value, policies::policy<policies::promote_double<false>>());
}

}  // namespace

double digamma_gains(std::span<const CountBin> bins, double prior) {
  // Most bins are close together, where psi(x + 1) = psi(x) + 1 / x is quicker than digamma.
  constexpr std::int64_t kLongestWalk = 8;
  double sum = 0;
  double gain = 0;
  std::int64_t reached = 0;
  for (const CountBin& bin : bins) {
    if (bin.count - reached > kLongestWalk) {
      reached = bin.count;
      gain = digamma(prior + static_cast<double>(reached)) - digamma(prior);
    }
    for (; reached < bin.count; ++reached) gain += 1 / (prior + static_cast<double>(reached));
    sum += static_cast<double>(bin.cells) * gain;
  }
  return sum;
}

namespace {

void step_alpha(const CountSummary& counts, Priors& priors, int threads) {
  const double start = kStartingAlphaSum / priors.topics();
  const double denominator = digamma_gains(counts.document_lengths, priors.alpha_sum()) + 1;
#pragma omp parallel for num_threads(threads) schedule(dynamic, 16) if (priors.topics() > 64)
  for (std::uint32_t topic = 0; topic < priors.topics(); ++topic) {
    double& alpha = priors.alpha[topic];
    const double numerator = (alpha * digamma_gains(counts.document_topics[topic], alpha)) + start;
    alpha = std::clamp(numerator / denominator, kMinPrior, kMaxPrior);
  }
}

void step_beta(const CountSummary& counts, double& beta) {
  const auto words = static_cast<double>(counts.vocabulary_size);
  const double numerator = (beta * digamma_gains(counts.word_topics, beta)) + kStartingBeta;
  const double denominator = (words * digamma_gains(counts.topic_totals, words * beta)) + 1;
  beta = std::clamp(numerator / denominator, kMinPrior, kMaxPrior);
}

}  // namespace

Priors starting_priors(const ModelOptions& model) {
  return {.alpha = model.alpha.value_or(std::vector(model.topics, kStartingAlphaSum / model.topics)),
          .beta = model.beta.value_or(kStartingBeta)};
}

bool learns_priors_after(const ModelOptions& model, std::uint64_t iteration, bool clustered) {
  // From other starts, learning sooner left the model a little worse for hundreds of iterations.
  const std::uint64_t first = clustered ? 10 : 50;
  return (!model.alpha || !model.beta) && iteration >= first && iteration % kLearnEvery == 0;
}

Priors learn_priors(const ModelOptions& model, const CountSummary& counts, Priors priors, int threads) {
  for (int step = 0; step < kFixedPointSteps; ++step) {
    if (!model.alpha) step_alpha(counts, priors, threads);
    if (!model.beta) step_beta(counts, priors.beta);
  }
  return priors;
}

}  // namespace lyre
