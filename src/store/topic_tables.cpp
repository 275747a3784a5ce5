#include "store/topic_tables.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <numeric>

#include "core/parallel.hpp"
#include "store/plain_text.hpp"
#include "store/share_text.hpp"

namespace lyre {
namespace {

/// Most topics of a document share one value, which is formatted once.
class RepeatedShare {
 public:
  char* write(char* out, double share) {
    if (share != share_) {
      share_ = share;
      length_ = write_share(text_.data(), share) - text_.data();
    }
    std::memcpy(out, text_.data(), text_.size());
    return out + length_;
  }

 private:
  double share_ = -1;
  std::array<char, kRoomForShare> text_{};
  std::ptrdiff_t length_ = 0;
};

/// Calls write(out), which fills at most `room` characters and returns their end.
template <typename Write>
void append_written(std::string& text, std::size_t room, Write write) {
  const std::size_t size = text.size();
  text.resize(size + room);
  text.resize(write(&text[size]) - text.data());
}

}  // namespace

void TopWords::keep(WordId word, Topic topic, double tokens) {
  if (most_ == 0) return;
  auto& heap = heaps_[topic];
  if (heap.size() == most_) {
    std::ranges::pop_heap(heap);
    heap.pop_back();
  }
  heap.emplace_back(-tokens, word);
  std::ranges::push_heap(heap);
  if (heap.size() == most_) floors_[topic] = -heap.front().first;
}

std::vector<std::vector<WordId>> TopWords::take() {
  std::vector<std::vector<WordId>> words;
  for (auto& heap : std::exchange(heaps_, {})) {
    std::ranges::sort_heap(heap);
    std::vector<WordId>& best = words.emplace_back();
    for (const auto& [count, word] : heap) best.push_back(word);
  }
  return words;
}

std::vector<std::vector<WordId>> top_words(const ModelFile& model, std::size_t most) {
  TopWords top(model.summary().priors.topics(), most);
  const auto offer = [&](WordId word, const auto& row) {
    const auto& [topics, tokens] = row;
    for (std::size_t entry = 0; entry < topics.size(); ++entry) top.offer(word, topics[entry], tokens[entry]);
  };
  if (model.summary().whole_counts) {
    model.visit_rows(offer);  // As floats, large counts would tie.
  } else {
    model.visit_weights(offer);
  }
  return top.take();
}

std::string topic_table(std::span<const double> totals, const std::vector<std::vector<WordId>>& words,
                        const std::function<std::string_view(WordId)>& spelling) {
  std::string table = "topic\tweight\twords\n";
  const auto all = std::accumulate(totals.begin(), totals.end(), 0.0);
  for (std::size_t topic = 0; topic < words.size(); ++topic) {
    std::string list;
    for (const WordId word : words[topic]) {
      if (!list.empty()) list += ' ';
      append_word(list, spelling(word));
    }
    table += std::to_string(topic) + '\t';
    append_written(table, kRoomForShare, [&](char* out) { return write_share(out, totals[topic] / all); });
    table += '\t';
    append_cell(table, list);
    table += '\n';
  }
  return table;
}

std::string topic_table(const ModelFile& model, std::size_t words_in_topic) {
  return topic_table(model.summary().totals, top_words(model, words_in_topic),
                     [&](WordId word) { return model.vocabulary()[word]; });
}

void format_rows(int threads, std::size_t first, std::size_t end, const RowFormatter& append_row,
                 const std::function<void(std::string_view)>& write) {
  constexpr std::size_t kMostRowsInPiece = 512;
  const std::size_t rows = std::clamp<std::size_t>((end - first) / (4 * threads), 16, kMostRowsInPiece);
  struct alignas(64) Piece {
    std::string text;
  };
  std::vector<Piece> pieces(threads);
  const auto format = [&](std::size_t piece, int thread) {
    std::string& text = pieces[thread].text;
    text.clear();
    const std::size_t start = first + (piece * rows);
    for (std::size_t row = start; row < std::min(start + rows, end); ++row) append_row(text, row, thread);
  };
  parallel_in_order(threads, (end - first + rows - 1) / rows, format,
                    [&](std::size_t /*piece*/, int thread) { write(pieces[thread].text); });
}

DocumentTopicTable::DocumentTopicTable(Priors priors)
    : priors_(std::move(priors)), alpha_sum_(priors_.alpha_sum()), tally_(priors_.topics()) {}

void DocumentTopicTable::use_features(const Features& features, std::size_t document) {
  if (features.empty()) return;
  priors_.alpha = priors_.given(features.row(document)).alpha;
  alpha_sum_ = priors_.alpha_sum();
}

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
  append_written(text, weights_.size() * (1 + kRoomForShare), [&](char* out) {
    RepeatedShare share;
    for (const double weight : weights_) {
      *out++ = '\t';
      out = share.write(out, weight / total);
    }
    return out;
  });
}

void DocumentTopicTable::append_pairs(std::string& text, double total) {
  constexpr std::size_t kTopicDigits = 5;
  std::ranges::sort(present_);
  text += '\t';
  if (present_.empty()) return;
  append_written(text, present_.size() * (kTopicDigits + 2 + kRoomForShare), [&](char* out) {
    RepeatedShare share;
    for (const auto& [negated_weight, topic] : present_) {
      out = std::to_chars(out, out + kTopicDigits, topic).ptr;
      *out++ = ':';
      out = share.write(out, -negated_weight / total);
      *out++ = ' ';
    }
    return out - 1;
  });
}

}  // namespace lyre
