#include "models/lda/clusters.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numeric>
#include <utility>
#include <vector>

#include "core/parallel.hpp"
#include "core/random.hpp"

namespace lyre {
namespace {

constexpr std::size_t kLongestShortDocument = 64;
/// Every rank holds the table, so it has only as many of the commonest words as fit.
constexpr std::size_t kMostCells = std::size_t{4} << 20U;
/// Beyond it the table has too few words, and a pass costs more than an iteration.
constexpr std::uint32_t kMostTopics = 1024;
/// Measured: with fewer, the clusters fit noise.
constexpr std::uint64_t kFewestTokensForTopic = 3000;
constexpr std::size_t kTopicsTogether = 64;

/// Each short document's distinct words, as rows of the table.
struct ShortDocuments {
  [[nodiscard]] std::span<const std::uint32_t> rows_of(std::size_t index) const {
    return std::span(rows).subspan(offsets[index], offsets[index + 1] - offsets[index]);
  }

  std::vector<std::size_t> offsets{0};
  std::vector<std::uint32_t> rows;
  std::vector<Topic> topics;
};

/// log(1 + documents / smoothing) for each common word and topic, in one byte.
class ClusterTable {
 public:
  ClusterTable(std::span<const std::uint64_t> frequencies, std::uint32_t topics)
      : topics_(topics), stride_((topics + kTopicsTogether - 1) / kTopicsTogether * kTopicsTogether) {
    std::vector<WordId> words(frequencies.size());
    std::iota(words.begin(), words.end(), 0);
    rows_ = std::min(words.size(), kMostCells / stride_);
    std::ranges::partial_sort(words, words.begin() + static_cast<std::ptrdiff_t>(rows_), {},
                              [&](WordId word) { return std::pair(~frequencies[word], word); });
    row_of_.assign(words.size(), kNoRow);
    for (std::uint32_t row = 0; row < rows_; ++row) row_of_[words[row]] = row;
    levels_.resize(rows_ * stride_);
    for (std::uint32_t count = 0; count < level_of_.size(); ++count) level_of_[count] = level(count);
    std::iota(level_of_one_less_.begin(), level_of_one_less_.end(), 0);
    // Larger counts share their levels, and one document makes no difference to them.
    for (std::uint32_t count = 1; count <= kLevelsInNat; ++count)
      level_of_one_less_[level(count)] = level(count - 1);
  }

  /// Appends the rows of a document's words, each once.
  void add_rows(std::span<const WordId> words, std::vector<std::uint32_t>& rows) const {
    const auto first = static_cast<std::ptrdiff_t>(rows.size());
    for (const WordId word : words) {
      const std::uint32_t row = row_of_[word];
      if (row != kNoRow && std::find(rows.begin() + first, rows.end(), row) == rows.end())
        rows.push_back(row);
    }
  }

  /// From all ranks' documents. Collective.
  void count(Communicator& world, const ShortDocuments& documents, int threads) {
    // Two counts in each, which halves what is sent.
    pairs_.assign(levels_.size() / 2, 0);
    std::vector<std::uint64_t> totals(topics_);
    const std::size_t stripes = std::min<std::size_t>(threads, stride_ / kTopicsInLine);
    parallel_for(threads, stripes, [&](std::size_t stripe, int /*thread*/) {
      for (std::size_t index = 0; index < documents.topics.size(); ++index) {
        const Topic topic = documents.topics[index];
        if (topic / kTopicsInLine % stripes != stripe) continue;
        const std::uint64_t one = std::uint64_t{1} << (32U * (topic % 2));
        for (const std::uint32_t row : documents.rows_of(index)) pairs_[((row * stride_) + topic) / 2] += one;
        totals[topic] += documents.rows_of(index).size();
      }
    });
    world.allreduce(pairs_);
    world.allreduce(totals);

#pragma omp parallel for num_threads(threads)
    for (std::size_t pair = 0; pair < pairs_.size(); ++pair) {
      for (const unsigned half : {0U, 1U}) {
        const auto count = static_cast<std::uint32_t>(pairs_[pair] >> (32U * half));
        levels_[(2 * pair) + half] = count < level_of_.size() ? level_of_[count] : level(count);
      }
    }
    total_levels_.resize(topics_);
    for (std::uint32_t topic = 0; topic < topics_; ++topic) {
      total_levels_[topic] =
          static_cast<float>(kLevelsInNat * std::log(static_cast<double>(totals[topic]) +
                                                     (kSmoothing * static_cast<double>(rows_))));
    }
  }

  /// The likeliest topic for a document. If `counted`, the table has it under `own`. `sums` is scratch.
  [[nodiscard]] Topic best_topic(std::span<const std::uint32_t> rows, Topic own, bool counted,
                                 std::vector<std::uint16_t>& sums) const {
    if (rows.empty()) return own;
    for (const std::uint32_t row : rows) __builtin_prefetch(&levels_[row * stride_]);
    sums.resize(stride_);
    for (std::size_t first = 0; first < stride_; first += kTopicsTogether)
      add_levels(rows, first, &sums[first]);
    if (counted) {
      sums[own] = 0;
      for (const std::uint32_t row : rows) sums[own] += level_of_one_less_[levels_[(row * stride_) + own]];
    }
    const auto score = [&, length = static_cast<float>(rows.size())](std::size_t topic) {
      return static_cast<float>(sums[topic]) - (length * total_levels_[topic]);
    };
    Topic best = own;
    float most = score(own);
    for (std::uint32_t topic = 0; topic < topics_; ++topic) {
      if (score(topic) <= most) [[likely]]
        continue;
      most = score(topic);
      best = static_cast<Topic>(topic);
    }
    return best;
  }

 private:
  static constexpr std::uint32_t kNoRow = ~0U;
  static constexpr std::size_t kTopicsInLine = 16;
  static constexpr std::uint32_t kLevelsInNat = 16;
  /// With much more, small clusters dissolve into large ones.
  static constexpr double kSmoothing = 0.03;
  static_assert(kLongestShortDocument * UINT8_MAX <= UINT16_MAX);

  /// The sums for kTopicsTogether topics. Compilers do not vectorise this by themselves.
  void add_levels(std::span<const std::uint32_t> rows, std::size_t first, std::uint16_t* sums) const {
    using Pairs [[gnu::vector_size(16)]] = std::uint16_t;
    constexpr std::size_t kVectors = kTopicsTogether / sizeof(Pairs);
    std::array<Pairs, kVectors> even{};
    std::array<Pairs, kVectors> odd{};
    for (const std::uint32_t row : rows) {
      for (std::size_t vector = 0; vector < kVectors; ++vector) {
        Pairs pairs;
        std::memcpy(&pairs, &levels_[(row * stride_) + first + (vector * sizeof(Pairs))], sizeof(Pairs));
        even[vector] += pairs & 0xffU;
        odd[vector] += pairs >> 8U;
      }
    }
    for (std::size_t vector = 0; vector < kVectors; ++vector) {
      for (std::size_t pair = 0; pair < sizeof(Pairs) / 2; ++pair) {
        *sums++ = even[vector][pair];
        *sums++ = odd[vector][pair];
      }
    }
  }

  static std::uint8_t level(std::uint32_t count) {
    return static_cast<std::uint8_t>(
        std::min(std::lround(kLevelsInNat * std::log1p(count / kSmoothing)), long{UINT8_MAX}));
  }

  std::uint32_t topics_;
  std::size_t stride_;
  std::size_t rows_ = 0;
  std::vector<std::uint32_t> row_of_;  ///< By word.
  std::vector<std::uint64_t> pairs_;
  std::vector<std::uint8_t> levels_;
  std::vector<float> total_levels_;
  std::array<std::uint8_t, 1024> level_of_{};
  std::array<std::uint8_t, UINT8_MAX + 1> level_of_one_less_{};
};

std::uint64_t tokens_up_to(const CountBins& lengths, std::uint64_t longest) {
  std::uint64_t tokens = 0;
  for (const CountBin& bin : lengths)
    tokens += std::cmp_less_equal(bin.count, longest) ? bin.count * bin.cells : 0;
  return tokens;
}

}  // namespace

bool clustering_pays(const CountBins& lengths, std::uint32_t topics) {
  const std::uint64_t short_tokens = tokens_up_to(lengths, kLongestShortDocument);
  return topics <= kMostTopics && short_tokens >= kFewestTokensForTopic * topics &&
         2 * short_tokens >= tokens_up_to(lengths, UINT64_MAX);
}

void cluster_short_documents(Communicator& world, const Shard& shard,
                             std::span<const std::uint64_t> frequencies, std::uint32_t topics,
                             std::uint64_t seed, int threads, std::span<Topic> assignments) {
  constexpr int kPasses = 8;
  constexpr std::uint64_t kPollStream = UINT64_MAX - 4;  // Beside those of Anchors.
  const CountBins lengths = document_lengths(world, shard);
  if (!clustering_pays(lengths, topics)) return;
  const std::uint64_t short_tokens = tokens_up_to(lengths, kLongestShortDocument);
  const auto is_short = [&](std::size_t document) { return shard.length(document) <= kLongestShortDocument; };

  // The clusters are fitted to a poll of a large corpus.
  const std::uint64_t one_in = 1 + (short_tokens / std::max<std::uint64_t>(4'000'000, 10'000ULL * topics));
  const Random poll = Random(seed, Purpose::kStart).keyed(kPollStream);
  const auto is_polled = [&](std::size_t document) {
    return is_short(document) && shard.length(document) > 0 &&
           poll.at(shard.first_document + document) % one_in == 0;
  };
  ClusterTable table(frequencies, topics);
  ShortDocuments polled;
  std::vector<std::size_t> in_shard;
  for (std::size_t document = 0; document < shard.documents(); ++document) {
    if (!is_polled(document)) continue;
    table.add_rows(shard.document(document), polled.rows);
    polled.offsets.push_back(polled.rows.size());
    polled.topics.push_back(assignments[shard.offsets[document]]);
    in_shard.push_back(document);
  }

  for (int pass = 0; pass < kPasses; ++pass) {
    table.count(world, polled, threads);
#pragma omp parallel num_threads(threads)
    {
      std::vector<std::uint16_t> sums;
#pragma omp for schedule(dynamic, 256)
      for (std::size_t index = 0; index < polled.topics.size(); ++index)
        polled.topics[index] = table.best_topic(polled.rows_of(index), polled.topics[index], true, sums);
    }
  }

  for_each_piece(shard, threads, [&](std::size_t first, std::size_t end, int /*thread*/) {
    auto next_polled = static_cast<std::size_t>(std::ranges::lower_bound(in_shard, first) - in_shard.begin());
    std::vector<std::uint32_t> rows;
    std::vector<std::uint16_t> sums;
    for (std::size_t document = first; document < end; ++document) {
      const std::span<Topic> tokens = assignments.subspan(shard.offsets[document], shard.length(document));
      if (is_polled(document)) {
        std::ranges::fill(tokens, polled.topics[next_polled++]);
      } else if (is_short(document) && !tokens.empty()) {
        rows.clear();
        table.add_rows(shard.document(document), rows);
        std::ranges::fill(tokens, table.best_topic(rows, tokens.front(), false, sums));
      }
    }
  });
}

}  // namespace lyre
