#include "store/topic_tables.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <functional>
#include <numeric>

#include "store/plain_text.hpp"

namespace lyre {
namespace {

/// Six significant digits. Most topics of a document share one value, which is formatted once.
class ShareText {
 public:
  std::string_view operator()(double share) {
    constexpr int kDigits = 6;
    if (share != share_) {
      share_ = share;
      char* const first = digits_.data();
      length_ = std::to_chars(first, first + digits_.size(), share, std::chars_format::general, kDigits).ptr -
                first;
    }
    return {digits_.data(), length_};
  }

 private:
  double share_ = -1;
  std::array<char, 16> digits_{};
  std::size_t length_ = 0;
};

}  // namespace

std::vector<std::vector<WordId>> top_words(const ModelFile& model, std::size_t most) {
  // With counts negated, the least pair is the best word, and a heap has the worst that it keeps on top.
  using Candidate = std::pair<double, WordId>;
  std::vector<std::vector<Candidate>> heaps(model.summary().priors.topics());
  const auto offer = [&](WordId word, const auto& row) {
    const auto& [topics, tokens] = row;
    for (std::size_t entry = 0; entry < topics.size(); ++entry) {
      std::vector<Candidate>& heap = heaps[topics[entry]];
      const Candidate candidate{-tokens[entry], word};
      if (heap.size() == most) {
        if (most == 0 || heap.front() < candidate) continue;
        std::ranges::pop_heap(heap);
        heap.pop_back();
      }
      heap.push_back(candidate);
      std::ranges::push_heap(heap);
    }
  };
  if (model.summary().whole_counts) {
    model.visit_rows(offer);  // As floats, large counts would tie.
  } else {
    model.visit_weights(offer);
  }
  std::vector<std::vector<WordId>> words;
  for (std::vector<Candidate>& heap : heaps) {
    std::ranges::sort_heap(heap);
    std::vector<WordId>& best = words.emplace_back();
    for (const auto& [count, word] : heap) best.push_back(word);
  }
  return words;
}

std::string topic_table(const ModelFile& model, std::size_t words_in_topic) {
  const ModelSummary& summary = model.summary();
  const std::vector<std::vector<WordId>> words = top_words(model, words_in_topic);
  std::string table = "topic\tweight\twords\n";
  const auto all = std::accumulate(summary.totals.begin(), summary.totals.end(), 0.0);
  ShareText share_text;
  for (std::size_t topic = 0; topic < words.size(); ++topic) {
    std::string list;
    for (const WordId word : words[topic]) {
      if (!list.empty()) list += ' ';
      append_word(list, model.vocabulary()[word]);
    }
    table += std::to_string(topic) + '\t';
    table += share_text(summary.totals[topic] / all);
    table += '\t';
    append_cell(table, list);
    table += '\n';
  }
  return table;
}

DocumentTopicTable::DocumentTopicTable(Priors priors)
    : priors_(std::move(priors)), alpha_sum_(priors_.alpha_sum()), tally_(priors_.topics()) {}

std::string DocumentTopicTable::header() const {
  if (priors_.topics() > kMostDenseTopics) return "id\ttopics\n";
  std::string text = "id";
  for (std::uint32_t topic = 0; topic < priors_.topics(); ++topic) text += "\ttopic_" + std::to_string(topic);
  return text + '\n';
}

void DocumentTopicTable::append_row(std::string& text, std::string_view id,
                                    std::span<const Topic> assignments) {
  for (const Topic topic : assignments) tally_.add(topic);
  present_.clear();
  tally_.drain(
      [&](Topic topic, Count count) { present_.emplace_back(-(count + priors_.alpha[topic]), topic); });
  append_shares(text, id, assignments.size());
}

void DocumentTopicTable::append_row(std::string& text, std::string_view id, std::size_t length,
                                    std::span<const float> tokens) {
  // Inference gives every topic a little, and a list of pairs has no room for that.
  constexpr float kFewestTokensListed = 0.01F;
  const float fewest = priors_.topics() > kMostDenseTopics ? kFewestTokensListed : 0;
  present_.clear();
  for (std::size_t topic = 0; topic < tokens.size(); ++topic) {
    if (tokens[topic] > fewest) present_.emplace_back(-(tokens[topic] + priors_.alpha[topic]), topic);
  }
  append_shares(text, id, length);
}

void DocumentTopicTable::append_shares(std::string& text, std::string_view id, std::size_t length) {
  const double total = static_cast<double>(length) + alpha_sum_;
  append_cell(text, id);
  if (priors_.topics() > kMostDenseTopics) {
    append_pairs(text, total);
  } else {
    append_dense(text, total);
  }
  text += '\n';
}

void DocumentTopicTable::append_dense(std::string& text, double total) {
  weights_ = priors_.alpha;
  for (const auto& [negated_weight, topic] : present_) weights_[topic] = -negated_weight;
  ShareText present_text;
  ShareText absent_text;
  for (std::size_t topic = 0; topic < weights_.size(); ++topic) {
    text += '\t';
    text += (weights_[topic] == priors_.alpha[topic] ? absent_text : present_text)(weights_[topic] / total);
  }
}

void DocumentTopicTable::append_pairs(std::string& text, double total) {
  std::ranges::sort(present_);
  ShareText share_text;
  text += '\t';
  for (const auto& [negated_weight, topic] : present_) {
    if (text.back() != '\t') text += ' ';
    text += std::to_string(topic);
    text += ':';
    text += share_text(-negated_weight / total);
  }
}

}  // namespace lyre
