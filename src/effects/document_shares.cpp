// A token's topic is drawn partly by the prior, so a document's counts lean towards it: effects shrink under
// LDA, and feed on themselves under covariates. Words alone do not lean. So each token also gets a vote that
// depends only on its word: the word's topics in all *other* documents. With r for a document's mean vote,
// and M for the mean vote of each topic's tokens, E[r] = M theta whatever the prior. Solving that for theta
// is Hopkins and King's correction for misclassification. With s for the share as counted,
//
//     theta = s + inverse(M) (r - M s)
//
// and the inverse is damped, so that s stands where words cannot tell topics apart.

#include "effects/document_shares.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/parallel.hpp"
#include "effects/topic_chain.hpp"

namespace lyre {
namespace {

constexpr double kDamping = 0.02;
constexpr std::uint32_t kMostCorrectedTopics = 2000;

/// Calls visit(word, tokens, their counts by topic) for each distinct word of a document.
template <typename Visit>
void for_each_word(const Shard& documents, const Assignments& topics, std::size_t document,
                   std::vector<std::uint64_t>& sorted, Visit visit) {
  sorted.clear();
  for (std::uint64_t token = documents.offsets[document]; token < documents.offsets[document + 1]; ++token)
    sorted.push_back(std::uint64_t{documents.words[token]} << 16U | topics[token]);
  std::ranges::sort(sorted);
  std::vector<std::pair<Topic, double>> counts;
  for (std::size_t at = 0; at < sorted.size();) {
    const auto word = static_cast<WordId>(sorted[at] >> 16U);
    const std::size_t first = at;
    for (counts.clear(); at < sorted.size() && sorted[at] >> 16U == word; ++at) {
      if (at == first || sorted[at] != sorted[at - 1]) counts.emplace_back(static_cast<Topic>(sorted[at]), 0);
      ++counts.back().second;
    }
    visit(word, static_cast<double>(at - first), counts);
  }
}

std::vector<float> counted_shares(const Shard& documents, const Assignments& assignments,
                                  std::size_t topics) {
  std::vector<float> shares(documents.documents() * topics);
  for (std::size_t document = 0; document < documents.documents(); ++document) {
    const auto row = std::span(shares).subspan(document * topics, topics);
    for (std::uint64_t token = documents.offsets[document]; token < documents.offsets[document + 1]; ++token)
      ++row[assignments[token]];
    for (float& share : row)
      share /= static_cast<float>(std::max<std::size_t>(documents.length(document), 1));
  }
  return shares;
}

/// For each word, what one of its tokens adds to another's vote. A small beta gathers a rare word into one
/// topic whether it belongs there or not, so rare words have less say.
std::vector<double> vote_weights(const Shard& documents, std::size_t words) {
  constexpr double kTokensForHalfSay = 30;
  std::vector<double> weights;
  double say = 0;
  for (const std::uint64_t frequency : word_frequencies(documents, words)) {
    const auto tokens = static_cast<double>(frequency);
    say += tokens * tokens * weights.emplace_back(1 / (tokens + kTokensForHalfSay));
  }
  for (double& weight : weights) weight *= static_cast<double>(documents.tokens()) / say;
  return weights;
}

/// Returns, for each topic, how far its tokens' words vote for it beyond chance, from 0 to 1.
Eigen::VectorXd correct(const Shard& documents, const Assignments& assignments, std::size_t words,
                        Eigen::Map<Eigen::MatrixXf> shares) {
  const Eigen::Index topics = shares.rows();
  std::vector<WordId> all_words(words);
  std::iota(all_words.begin(), all_words.end(), 0);
  const std::span<const WordId> list = all_words;
  const CountRows rows = std::move(count_word_topics(documents, assignments, topics, words, {&list, 1})[0]);
  const std::vector<double> weights = vote_weights(documents, words);

  Eigen::MatrixXd pairs = Eigen::MatrixXd::Zero(topics, topics);  // Of a word's tokens in two documents.
  Eigen::VectorXd totals = Eigen::VectorXd::Zero(topics);
  for (WordId word = 0; word < words; ++word) {
    rows.for_each(word, [&](Topic topic, Count count) {
      totals[topic] += count;
      const double part = count * weights[word];
      rows.for_each(word, [&](Topic other, Count others) { pairs(other, topic) += part * others; });
    });
  }
  Eigen::MatrixXd votes = Eigen::MatrixXd::Zero(topics, shares.cols());
  std::vector<std::uint64_t> sorted;
  for (Eigen::Index document = 0; document < shares.cols(); ++document) {
    const auto length = static_cast<double>(documents.length(document));
    double* const vote = votes.col(document).data();
    for_each_word(documents, assignments, document, sorted, [&](WordId word, double tokens, const auto& own) {
      const double weight = weights[word];
      const double of_document = weight * tokens / length;
      rows.for_each(word, [&](Topic topic, Count count) { vote[topic] += of_document * count; });
      for (const auto& [topic, count] : own) {
        vote[topic] -= of_document * count;
        for (const auto& [other, others] : own) pairs(other, topic) -= weight * count * others;
      }
    });
  }

  // Votes are taken about the topics' overall shares, and scaled so that small topics count as large ones do.
  const Eigen::VectorXd overall = totals / totals.sum();
  const Eigen::VectorXd root = totals.cwiseMax(1).cwiseSqrt();
  const Eigen::MatrixXd identity = Eigen::MatrixXd::Identity(topics, topics);
  const Eigen::MatrixXd centring =
      root.cwiseInverse().asDiagonal() * (identity - overall.replicate(1, topics));
  const Eigen::MatrixXd centred = centring * pairs;
  const Eigen::MatrixXd transposed = centring.transpose();
  const Eigen::MatrixXd symmetric = centred * transposed;
  const Eigen::MatrixXd damped = (symmetric * symmetric) + (kDamping * kDamping * identity);
  const Eigen::MatrixXd inverse = root.asDiagonal() * Eigen::MatrixXd(damped.llt().solve(symmetric));
  const Eigen::MatrixXd of_votes = inverse * centring;
  const Eigen::MatrixXd of_shares =
      identity - Eigen::MatrixXd(inverse * centred) * root.cwiseAbs2().cwiseInverse().asDiagonal();
  constexpr Eigen::Index kDocumentsAtOnce = 1024;
  for (Eigen::Index first = 0; first < shares.cols(); first += kDocumentsAtOnce) {
    const Eigen::Index count = std::min(kDocumentsAtOnce, shares.cols() - first);
    const Eigen::MatrixXd counted = shares.middleCols(first, count).cast<double>();
    const Eigen::MatrixXd voted = votes.middleCols(first, count);
    shares.middleCols(first, count) =
        Eigen::MatrixXd((of_shares * counted) + (of_votes * voted)).cast<float>();
  }
  return symmetric.diagonal().array() / (1 - overall.array()).max(kMinPrior);
}

}  // namespace

DocumentShares corrected_shares(const TopicWeights& model, const Shard& documents,
                                std::span<const float> fitted, int threads) {
  constexpr std::uint64_t kWorkForAllDraws = 20'000'000;
  constexpr std::uint64_t kTokensInAllSweeps = 100'000'000;
  const std::uint32_t topics = model.topics();
  if (documents.tokens() == 0) throw InputError("no document has a word that the model knows");
  DocumentShares shares{.topics = topics, .has_words = {}, .draws = {}, .warnings = {}};
  for (std::size_t document = 0; document < documents.documents(); ++document)
    shares.has_words.push_back(documents.length(document) > 0);

  // Small corpora leave their topics in the most doubt, and can afford the most draws.
  const std::uint64_t work =
      documents.tokens() + fitted.size() + (std::uint64_t{topics} * topics * topics / 100);
  const std::size_t draws = std::clamp<std::uint64_t>(kWorkForAllDraws / work, 3, 20);
  const int sweeps =
      static_cast<int>(std::clamp<std::uint64_t>(kTokensInAllSweeps / draws / documents.tokens(), 3, 20));
  TopicChain chain(model, documents, fitted, threads);
  std::vector<Assignments> assignments(draws);
  for (Assignments& drawn : assignments) drawn = chain.draw(sweeps);

  shares.draws.resize(draws);
  Eigen::MatrixXd distinctness = Eigen::MatrixXd::Ones(topics, static_cast<Eigen::Index>(draws));
  parallel_for(threads, draws, [&](std::size_t draw, int /*thread*/) {
    std::vector<float>& own = shares.draws[draw] = counted_shares(documents, assignments[draw], topics);
    if (topics == 1 || topics > kMostCorrectedTopics) return;
    distinctness.col(static_cast<Eigen::Index>(draw)) =
        correct(documents, assignments[draw], model.words(),
                {own.data(), topics, static_cast<Eigen::Index>(documents.documents())});
  });

  std::vector<std::uint32_t> vague;
  for (std::uint32_t topic = 0; topic < topics; ++topic) {
    if (distinctness.row(topic).mean() < 3 * kDamping) vague.push_back(topic);
  }
  if (!vague.empty()) {
    shares.warnings.push_back(fmt::format(
        "these topics have hardly any words of their own, so their effects may be understated: {}",
        fmt::join(vague, ", ")));
  }
  if (topics > kMostCorrectedTopics) {
    shares.warnings.push_back(fmt::format(
        "with more than {} topics, effects are not corrected for the prior's pull, and are understated",
        kMostCorrectedTopics));
  }
  return shares;
}

}  // namespace lyre
