#include "models/lda/anchors.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>
#include <queue>

#include "core/blank_assignments.hpp"
#include "core/random.hpp"
#include "core/topic_tally.hpp"
#include "core/word_tally.hpp"
#include "models/lda/share_out.hpp"
#include "models/lda/warm_up.hpp"

namespace lyre {
namespace {

/// Keys of Purpose::kStart, far from those of the documents.
constexpr std::uint64_t kChoiceStream = UINT64_MAX - 1;
constexpr std::uint64_t kSharingStream = UINT64_MAX - 2;
constexpr std::uint64_t kPollStream = UINT64_MAX - 3;

/// The words with the most votes, best first. A little luck lets different seeds find different optima.
std::vector<WordId> elect(std::span<const std::uint64_t> votes, std::uint32_t seats, Random luck) {
  constexpr double kPowerOfLuck = 0.2;
  std::priority_queue<std::pair<double, WordId>> worst_first;
  for (WordId word = 0; word < votes.size(); ++word) {
    if (votes[word] == 0) continue;
    const double exponential = -std::log1p(-luck.keyed(word).uniform());
    const std::pair entry(std::pow(exponential, kPowerOfLuck) / static_cast<double>(votes[word]), word);
    if (worst_first.size() == seats && worst_first.top() < entry) continue;
    worst_first.push(entry);
    if (worst_first.size() > seats) worst_first.pop();
  }
  std::vector<WordId> elected(worst_first.size());
  for (; !worst_first.empty(); worst_first.pop()) elected[worst_first.size() - 1] = worst_first.top().second;
  return elected;
}

}  // namespace

Anchors::Anchors(Communicator& world, const Shard& shard, std::span<const std::uint64_t> frequencies,
                 std::uint32_t topics, std::uint64_t seed, int threads)
    : shard_(&shard),
      frequencies_(frequencies),
      corpus_tokens_(static_cast<float>(std::reduce(frequencies.begin(), frequencies.end()))),
      topics_(topics),
      seed_(seed),
      threads_(threads) {
  std::vector<std::uint64_t> votes = votes_of_shard();
  world.allreduce(votes);
  // Far less than a repeat earns. It decides where documents repeat nothing.
  std::ranges::transform(votes, frequencies, votes.begin(), std::plus());
  words_ = elect(votes, topics, Random(seed, Purpose::kStart).keyed(kChoiceStream));
}

float Anchors::surprise(WordId word, std::uint32_t count, std::size_t length) const {
  const float expected = static_cast<float>(length) * static_cast<float>(frequencies_[word]) / corpus_tokens_;
  return static_cast<float>(count) * std::max(std::log(static_cast<float>(count) / expected), 0.0F);
}

std::vector<std::uint64_t> Anchors::votes_of_shard() const {
  // Integers, so that the order of adding them does not matter.
  constexpr float kVotesForOneNat = 256;
  // A poll of a large corpus is enough, and a GPU would otherwise wait for the count.
  const float enough_tokens = std::max(5e6F, 1e4F * static_cast<float>(topics_));
  const auto one_in = static_cast<std::uint64_t>(std::max(corpus_tokens_ / enough_tokens, 1.0F));
  const Random poll = Random(seed_, Purpose::kStart).keyed(kPollStream);

  std::vector<std::uint64_t> votes(frequencies_.size());
  // Each thread has a count for every word. Together those stay about as small as the shard.
#pragma omp parallel num_threads(std::min<std::size_t>(threads_, 1 + (shard_->tokens() / votes.size())))
  {
    WordTally tally(votes.size());
    std::vector<std::pair<WordId, float>> repeated;
#pragma omp for schedule(dynamic, 256)
    for (std::size_t document = 0; document < shard_->documents(); ++document) {
      if (poll.at(shard_->first_document + document) % one_in != 0) continue;
      repeated.clear();
      float most = 0;
      tally.for_each_distinct(shard_->document(document), [&](WordId word, std::uint32_t count) {
        if (count < 2) return;
        repeated.emplace_back(word, surprise(word, count, shard_->length(document)));
        most = std::max(most, repeated.back().second);
      });
      if (most == 0) continue;
      // A document's lesser words get less than their due, or one subject would take many topics.
      for (const auto& [word, nats] : repeated) {
        const auto vote = static_cast<std::uint64_t>(kVotesForOneNat * nats * (nats / most));
        std::atomic_ref(votes[word]).fetch_add(one_in * vote, std::memory_order_relaxed);
      }
    }
  }
  return votes;
}

Assignments Anchors::starting_assignments() const {
  const auto none = static_cast<Topic>(topics_);
  std::vector<Topic> first_topic(frequencies_.size(), none);
  for (std::size_t topic = 0; topic < words_.size(); ++topic)
    first_topic[words_[topic]] = static_cast<Topic>(topic);
  const Random sharing = Random(seed_, Purpose::kStart).keyed(kSharingStream);

  Assignments assignments = blank_assignments(shard_->tokens(), threads_);
#pragma omp parallel num_threads(threads_)
  {
    TopicTally tally(topics_);
    std::vector<TopicShare> shares;
#pragma omp for schedule(dynamic, 256)
    for (std::size_t document = 0; document < shard_->documents(); ++document) {
      const auto tokens = std::span(assignments).subspan(shard_->offsets[document], shard_->length(document));
      // The anchors' tokens are listed where the topics will go, without a branch to mispredict.
      std::size_t found = 0;
      for (const WordId word : shard_->document(document)) {
        tokens[found] = first_topic[word];
        found += first_topic[word] != none ? 1 : 0;
      }
      for (const Topic first : tokens.first(found)) tally.add(first);

      Random random = sharing.keyed(shard_->first_document + document);
      shares.clear();
      float through = 0;
      tally.drain([&](Topic first, Count count) {
        std::size_t topic = first;
        if (words_.size() < topics_)
          topic += words_.size() * random.below(1 + ((topics_ - 1 - first) / words_.size()));
        through += surprise(words_[first], count, tokens.size());
        shares.push_back({.topic = static_cast<Topic>(topic), .through = through});
      });
      if (through > 0) {
        share_out(shares, random, tokens);
      } else {
        scatter_document(InitChoice::kAuto, shard_->first_document + document, topics_, seed_, tokens);
      }
    }
  }
  return assignments;
}

}  // namespace lyre
