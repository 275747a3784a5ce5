#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/priors.hpp"
#include "core/topic_tally.hpp"
#include "core/types.hpp"
#include "store/model_file.hpp"

namespace lyre {

inline constexpr std::size_t kWordsInTopicTable = 20;

/// For each topic, its most frequent words, largest count first; ties go to the earlier word. A word that has
/// no token in a topic is never listed.
class TopWords {
 public:
  TopWords(std::uint32_t topics, std::size_t most) : most_(most), floors_(topics), heaps_(topics) {}

  /// Words come in rising order.
  void offer(WordId word, Topic topic, double tokens) {
    if (tokens > floors_[topic]) keep(word, topic, tokens);
  }
  std::vector<std::vector<WordId>> take();

 private:
  void keep(WordId word, Topic topic, double tokens);

  std::size_t most_;
  std::vector<double> floors_;
  /// With counts negated, the least pair is the best word, and a heap has the worst that it keeps on top.
  std::vector<std::vector<std::pair<double, WordId>>> heaps_;
};

std::vector<std::vector<WordId>> top_words(const ModelFile& model, std::size_t most);

/// The text of topics.tsv.
std::string topic_table(std::span<const double> totals, const std::vector<std::vector<WordId>>& words,
                        const std::function<std::string_view(WordId)>& spelling);
std::string topic_table(const ModelFile& model, std::size_t words_in_topic = kWordsInTopicTable);

using RowFormatter = std::function<void(std::string& text, std::size_t row, int thread)>;
/// Formats the rows from `first` to `end` on several threads, and writes them in order, many at a time.
void format_rows(int threads, std::size_t first, std::size_t end, const RowFormatter& append_row,
                 const std::function<void(std::string_view)>& write);

/// Formats doc-topics.tsv. A share is (n_dk + alpha_k) / (N_d + the sum of alpha). Each thread needs its own.
class alignas(64) DocumentTopicTable {
 public:
  /// With more topics than this, a row lists only those that have a token in the document.
  static constexpr std::uint32_t kMostDenseTopics = 200;

  explicit DocumentTopicTable(Priors priors);

  [[nodiscard]] std::string header() const;
  /// Gives the next rows the alpha of one of these documents, if they have features.
  void use_features(const Features& features, std::size_t document);
  void append_row(std::string& text, std::string_view id, std::span<const Topic> assignments);
  /// From the tokens that inference expects in each topic, of `length` in all.
  void append_row(std::string& text, std::string_view id, std::size_t length, std::span<const float> tokens);

 private:
  /// Of the topics in present_.
  void append_shares(std::string& text, std::string_view id, std::size_t length);
  void append_dense(std::string& text, double total);
  void append_pairs(std::string& text, double total);

  Priors priors_;
  double alpha_sum_;
  TopicTally tally_;
  std::vector<double> weights_;
  std::vector<std::pair<double, Topic>> present_;  ///< Each with its weight negated.
};

}  // namespace lyre
