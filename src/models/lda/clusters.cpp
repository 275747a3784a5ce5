#include "models/lda/clusters.hpp"

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "core/random.hpp"
#include "models/lda/centroids.hpp"
#include "models/lda/share_out.hpp"
#include "models/lda/sketches.hpp"

namespace lyre {
namespace {

/// Keys of Purpose::kStart, beside those of Anchors.
constexpr std::uint64_t kClusterPollStream = UINT64_MAX - 4;
constexpr std::uint64_t kClusterSharingStream = UINT64_MAX - 5;
constexpr std::uint64_t kClusterTryStream = UINT64_MAX - 6;

/// Of the documents that have tokens.
struct CorpusSize {
  std::uint64_t documents = 0;
  std::uint64_t tokens = 0;
};

CorpusSize size_up_to(const CountBins& lengths, std::int64_t longest = INT64_MAX) {
  CorpusSize size;
  for (const CountBin& bin : lengths) {
    if (bin.count == 0 || bin.count > longest) continue;
    size.documents += bin.cells;
    size.tokens += bin.count * bin.cells;
  }
  return size;
}

bool mostly_short(const CountBins& lengths) {
  constexpr std::int64_t kLongestShortDocument = 64;
  return 2 * size_up_to(lengths, kLongestShortDocument).tokens >= size_up_to(lengths).tokens;
}

/// Those of a shard that the clusters are fitted to: all, unless the corpus is large.
std::vector<std::size_t> polled_documents(const Shard& shard, CorpusSize corpus, std::uint32_t topics,
                                          Random random) {
  const std::uint64_t enough_tokens = std::max<std::uint64_t>(4'000'000, 10'000ULL * topics);
  const std::uint64_t enough_documents = std::max<std::uint64_t>(4'000, 50ULL * topics);
  const std::uint64_t one_in =
      1 + std::max(std::min(corpus.tokens / enough_tokens, corpus.documents / enough_documents),
                   corpus.documents / (Centroids::kMostSketches / 2));
  std::vector<std::size_t> documents;
  for (std::size_t document = 0; document < shard.documents(); ++document) {
    if (shard.length(document) > 0 && random.at(shard.first_document + document) % one_in == 0)
      documents.push_back(document);
  }
  return documents;
}

/// LDA fits tokens, so a few very long documents deserve a topic of their own.
std::uint16_t copies_of(std::uint64_t length, CorpusSize corpus) {
  constexpr std::uint64_t kMostCopies = 32;
  return static_cast<std::uint16_t>(
      std::clamp<std::uint64_t>(length / (1 + (corpus.tokens / corpus.documents)), 1, kMostCopies));
}

/// k-means. Returns this rank's sum of the best scores, in integers so that their order does not matter.
std::uint64_t fit_clusters(Centroids& centroids, const Sketches& sketches, std::span<Member> members,
                           int threads) {
  constexpr int kPasses = 9;
  constexpr float kStepsInScore = 1 << 20;
  std::uint64_t fit = 0;
  for (int pass = 0; pass < kPasses; ++pass) {
    centroids.sum(members);
    fit = 0;
#pragma omp parallel num_threads(threads) reduction(+ : fit)
    {
      std::vector<float> scores;
#pragma omp for schedule(dynamic, 64)
      for (std::size_t index = 0; index < members.size(); ++index) {
        Member& member = members[index];
        const float best = centroids.compare(sketches[index], member, scores);
        fit += member.copies * static_cast<std::uint64_t>(best * kStepsInScore);
        if (scores[member.cluster] < best)
          member.cluster = static_cast<Topic>(std::ranges::find(scores, best) - scores.begin());
      }
    }
  }
  return fit;
}

/// The best few clusters for a document, in proportion to their squared scores. A long one gets more.
void choose_shares(std::span<const float> scores, float best, std::size_t length,
                   std::vector<TopicShare>& shares) {
  constexpr float kLeastOfBest = 0.1;
  constexpr std::size_t kTokensForShare = 8;
  constexpr std::size_t kMostShares = 32;
  shares.resize(scores.size());
  std::size_t found = 0;
  for (std::size_t topic = 0; topic < scores.size(); ++topic) {
    shares[found] = {.topic = static_cast<Topic>(topic), .through = scores[topic]};
    found += scores[topic] >= kLeastOfBest * best ? 1 : 0;
  }
  const auto first = shares.begin();
  const auto kept =
      static_cast<std::ptrdiff_t>(std::min({found, 2 + (length / kTokensForShare), kMostShares}));
  std::ranges::nth_element(first, first + kept, first + static_cast<std::ptrdiff_t>(found), std::greater(),
                           &TopicShare::through);
  shares.resize(kept);
  float through = 0;
  for (TopicShare& share : shares) share.through = through += share.through * share.through;
}

}  // namespace

bool clustering_pays(const CountBins& lengths, std::uint32_t topics) {
  // Measured: with fewer, the clusters fit noise.
  constexpr std::uint64_t kTokensForTopic = 3000;
  constexpr std::uint64_t kDocumentsForTopic = 10;
  const CorpusSize corpus = size_up_to(lengths);
  return topics > 1 && corpus.tokens >= kTokensForTopic * topics &&
         corpus.documents >= kDocumentsForTopic * topics;
}

bool gpu_outruns_clustering(const CountBins& lengths) {
  // Short documents gain too much to go without.
  constexpr std::uint64_t kMostTokens = 4'000'000;
  return size_up_to(lengths).tokens > kMostTokens && !mostly_short(lengths);
}

void cluster_documents(Communicator& world, const Shard& shard, const CountBins& lengths,
                       std::span<const std::uint64_t> frequencies, std::uint32_t topics, std::uint64_t seed,
                       int threads, std::span<Topic> assignments) {
  const Random random(seed, Purpose::kStart);
  const CorpusSize corpus = size_up_to(lengths);
  const SketchVocabulary vocabulary(frequencies);
  std::vector<Sketcher> sketchers(threads, Sketcher(vocabulary));
  const std::vector<std::size_t> polled =
      polled_documents(shard, corpus, topics, random.keyed(kClusterPollStream));
  const Sketches sketches = sketch_all(shard, polled, sketchers);
  // Measured: short documents, which share few words, do better when those count more evenly.
  Centroids centroids(world, sketches, vocabulary.rows(), topics, mostly_short(lengths), threads);

  // Among a few clusters, one that is misplaced spoils the model and passes are cheap. So there are more
  // tries, from random clusters.
  const std::uint32_t tries = std::clamp(32 / topics, 1U, 4U);
  std::vector<Member> members;
  std::uint64_t best_fit = 0;
  for (std::uint32_t attempt = 0; attempt < tries; ++attempt) {
    const Random luck = random.keyed(kClusterTryStream).keyed(attempt);
    std::vector<Member> tried(polled.size());
    std::ranges::transform(polled, tried.begin(), [&](std::size_t document) {
      return Member{.cluster = attempt == 0
                                   ? assignments[shard.offsets[document]]
                                   : static_cast<Topic>(luck.at(shard.first_document + document) % topics),
                    .copies = copies_of(shard.length(document), corpus)};
    });
    const std::uint64_t fit = world.allreduced(fit_clusters(centroids, sketches, tried, threads));
    if (fit < best_fit) continue;
    best_fit = fit;
    members = std::move(tried);
  }

  centroids.sum(members);
  const Random sharing = random.keyed(kClusterSharingStream);
  for_each_piece(shard, threads, [&](std::size_t first, std::size_t end, int thread) {
    auto next = static_cast<std::size_t>(std::ranges::lower_bound(polled, first) - polled.begin());
    std::vector<float> scores;
    std::vector<TopicShare> shares;
    for (std::size_t document = first; document < end; ++document) {
      const bool is_polled = next < polled.size() && polled[next] == document;
      const float best =
          is_polled ? centroids.compare(sketches[next], members[next], scores)
                    : centroids.compare(sketchers[thread](shard.document(document)), std::nullopt, scores);
      next += is_polled ? 1 : 0;
      if (best <= 0) continue;
      choose_shares(scores, best, shard.length(document), shares);
      share_out(shares, sharing.keyed(shard.first_document + document),
                assignments.subspan(shard.offsets[document], shard.length(document)));
    }
  });
}

}  // namespace lyre
