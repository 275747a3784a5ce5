#include "mallet/diagnostics.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <unordered_map>

#include "corpus/io/scan.hpp"
#include "corpus/text/unicode.hpp"
#include "store/plain_text.hpp"

namespace lyre::mallet {
namespace {

/// What the documents show of one topic.
struct DocumentCounts {
  enum Sum : std::uint8_t { kPresent, kLargest, kTwoPercent, kThirtyPercent, kHalf, kEntropyTerm, kSums };

  std::size_t top_words;
  /// Those sums, and then for each pair of top words the documents in which both have the topic.
  std::vector<double> cells = std::vector<double>(kSums + (top_words * top_words));

  double& together(std::size_t later, std::size_t earlier) {
    return cells[kSums + (later * top_words) + earlier];
  }
};

std::vector<DocumentCounts> count_documents(const Priors& priors, const std::vector<WordList>& words,
                                            const Shard& shard, const Assignments& topics,
                                            std::size_t top_words) {
  const auto key = [](WordId word, std::size_t topic) { return (std::uint64_t{word} << 32U) | topic; };
  std::unordered_map<std::uint64_t, std::size_t> ranks;
  for (std::size_t topic = 0; topic < words.size(); ++topic) {
    for (std::size_t rank = 0; rank < std::min(top_words, words[topic].size()); ++rank) {
      ranks[key(words[topic][rank].word, topic)] = rank;
    }
  }
  std::vector<DocumentCounts> counts(words.size(), {top_words});
  const double alpha_sum = priors.alpha_sum();
  struct Presence {
    double tokens = 0;
    std::vector<std::size_t> ranks;
  };
  for (std::size_t document = 0; document < shard.documents(); ++document) {
    std::map<Topic, Presence> present;
    for (std::uint64_t token = shard.offsets[document]; token < shard.offsets[document + 1]; ++token) {
      Presence& topic = present[topics[token]];
      ++topic.tokens;
      const auto top = ranks.find(key(shard.words[token], topics[token]));
      if (top != ranks.end() && std::ranges::count(topic.ranks, top->second) == 0)
        topic.ranks.push_back(top->second);
    }
    if (present.empty()) continue;
    const auto largest =
        std::ranges::max_element(present, {}, [](const auto& topic) { return topic.second.tokens; });
    ++counts[largest->first].cells[DocumentCounts::kLargest];
    for (const auto& [topic, own] : present) {
      std::vector<double>& sums = counts[topic].cells;
      const double share =
          (priors.alpha[topic] + own.tokens) / (alpha_sum + static_cast<double>(shard.length(document)));
      ++sums[DocumentCounts::kPresent];
      sums[DocumentCounts::kTwoPercent] += share >= 0.02 ? 1 : 0;
      sums[DocumentCounts::kThirtyPercent] += share >= 0.3 ? 1 : 0;
      sums[DocumentCounts::kHalf] += share >= 0.5 ? 1 : 0;
      sums[DocumentCounts::kEntropyTerm] += own.tokens * std::log(own.tokens);
      for (const std::size_t one : own.ranks) {
        for (const std::size_t other : own.ranks) ++counts[topic].together(one, other);
      }
    }
  }
  return counts;
}

using Measures = std::initializer_list<std::pair<std::string_view, double>>;

std::string attributes_of(Measures measures) {
  std::string text;
  for (const auto& [name, value] : measures) {
    text += fmt::format(" {}='{}'", name, std::isnan(value) ? "NaN" : fmt::format("{:.4f}", value));
  }
  return text;
}

std::string xml_text_of(std::string_view word) {
  std::string text;
  append_word(text, word);
  return corpus::replaced(corpus::replaced(corpus::replaced(text, "&", "&amp;"), "<", "&lt;"), ">", "&gt;");
}

std::string topic_xml(const Model& model, std::size_t topic, const WordList& words, DocumentCounts& counts) {
  const TopicWeights& weights = model.weights;
  const double beta = weights.priors().beta;
  const double tokens = weights.totals()[topic];
  const double all_tokens = std::reduce(weights.totals().begin(), weights.totals().end());
  const auto from_uniform = [&](WeightedWord word) {
    return word.weight / tokens * std::log(word.weight / tokens * static_cast<double>(weights.words()));
  };
  const auto from_corpus = [&](WeightedWord word) {
    return word.weight / tokens *
           std::log(word.weight / tokens * all_tokens / static_cast<double>(model.frequencies[word.word]));
  };
  const auto sum_over = [](std::span<const WeightedWord> some, const auto& term) {
    return std::accumulate(some.begin(), some.end(), 0.0,
                           [&](double sum, WeightedWord word) { return sum + term(word); });
  };
  const auto top = std::span(words).first(std::min(words.size(), counts.top_words));
  const double top_tokens = sum_over(top, [](WeightedWord word) { return word.weight; });
  double top_documents = 0;
  for (std::size_t rank = 0; rank < top.size(); ++rank) top_documents += counts.together(rank, rank);
  double unseen_shares = 0;
  for (std::size_t other = 0; other < weights.topics(); ++other) unseen_shares += beta / weights.mass(other);

  double lengths = 0;
  double coherence = 0;
  double divergences = 0;
  double exclusivities = 0;
  double cumulative = 0;
  std::string lines;
  for (std::size_t rank = 0; rank < counts.top_words; ++rank) {
    double weakest = 0;
    for (std::size_t earlier = 0; earlier < rank; ++earlier) {
      const double link =
          std::log((counts.together(rank, earlier) + beta) / (counts.together(earlier, earlier) + beta));
      coherence += link;
      weakest = std::min(weakest, link);
    }
    if (rank >= top.size()) continue;
    const WeightedWord word = top[rank];
    const double by_tokens = word.weight / top_tokens;
    const double by_documents = counts.together(rank, rank) / top_documents;
    const double mean = (by_tokens + by_documents) / 2;
    const double divergence =
        ((by_tokens * std::log(by_tokens / mean)) + (by_documents * std::log(by_documents / mean))) / 2;
    double shares = unseen_shares;
    const WeightRow row = weights.row(word.word);
    for (std::size_t at = 0; at < row.topics.size(); ++at)
      shares += row.weights[at] / weights.mass(row.topics[at]);
    const double exclusivity = (word.weight + beta) / weights.mass(topic) / shares;
    const auto length = static_cast<double>(corpus::shape_of(model.vocabulary[word.word]).characters);
    lengths += length;
    divergences += divergence;
    exclusivities += exclusivity;
    cumulative += word.weight / tokens;
    lines += fmt::format(
        "<word rank='{}' count='{:.0f}' prob='{:.5f}' cumulative='{:.5f}' docs='{:.0f}'{}>{}</word>\n",
        rank + 1, word.weight, word.weight / tokens, cumulative, counts.together(rank, rank),
        attributes_of({{"word-length", length},
                       {"coherence", weakest},
                       {"uniform_dist", from_uniform(word)},
                       {"corpus_dist", from_corpus(word)},
                       {"token-doc-diff", divergence},
                       {"exclusivity", exclusivity}}),
        xml_text_of(model.vocabulary[word.word]));
  }
  const std::vector<double>& sums = counts.cells;
  const auto places = static_cast<double>(counts.top_words);
  const double squares =
      sum_over(words, [&](WeightedWord word) { return std::pow(word.weight / tokens, 2); });
  return fmt::format(
      "<topic id='{}'{}>\n{}</topic>\n", topic,
      attributes_of(
          {{"tokens", tokens},
           {"document_entropy", std::log(tokens) - (sums[DocumentCounts::kEntropyTerm] / tokens)},
           {"word-length", lengths / places},
           {"coherence", coherence},
           {"uniform_dist", sum_over(words, from_uniform)},
           {"corpus_dist", sum_over(words, from_corpus)},
           {"eff_num_words", 1 / squares},
           {"token-doc-diff", divergences},
           {"rank_1_docs", sums[DocumentCounts::kLargest] / sums[DocumentCounts::kPresent]},
           {"allocation_ratio", sums[DocumentCounts::kHalf] / sums[DocumentCounts::kTwoPercent]},
           {"allocation_count", sums[DocumentCounts::kThirtyPercent] / sums[DocumentCounts::kPresent]},
           {"exclusivity", exclusivities / places}}),
      lines);
}

}  // namespace

std::string diagnostics_xml(Communicator& world, const Model& model, const Shard& shard,
                            const Assignments& topics, std::size_t top_words) {
  std::vector<WordList> words = words_by_topic(model.weights);
  for (WordList& list : words) {
    std::ranges::sort(list, std::greater(),
                      [](WeightedWord word) { return std::pair(word.weight, word.word); });
  }
  std::vector<DocumentCounts> counts =
      count_documents(model.weights.priors(), words, shard, topics, top_words);
  std::string text = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<model>\n";
  for (std::size_t topic = 0; topic < words.size(); ++topic) {
    world.allreduce(std::span(counts[topic].cells));
    text += topic_xml(model, topic, words[topic], counts[topic]);
  }
  return text + "</model>\n\n";
}

}  // namespace lyre::mallet
