#include "store/mallet_tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "store/plain_text.hpp"

namespace lyre {

void write_mallet_word_topic_counts(const ModelFile& model, const std::filesystem::path& output) {
  constexpr std::size_t kBytesInPiece = std::size_t{1} << 20U;
  TextFile file(output);
  std::string text;
  std::vector<std::pair<Count, Topic>> cells;
  model.visit_rounded_rows([&](WordId word, const WordRow& row) {
    cells.clear();
    for (std::size_t at = 0; at < row.topics.size(); ++at) cells.emplace_back(row.counts[at], row.topics[at]);
    std::ranges::sort(cells, std::greater());
    text.append(fmt::format_int(word).c_str()).push_back(' ');
    append_word(text, model.vocabulary()[word]);
    for (const auto& [count, topic] : cells) {
      text.append(" ").append(fmt::format_int(topic).c_str());
      text.append(":").append(fmt::format_int(count).c_str());
    }
    text += '\n';
    if (text.size() >= kBytesInPiece) file.write(std::exchange(text, {}));
  });
  file.write(text);
  file.commit();
}

void write_mallet_topic_keys(const ModelFile& model, const std::filesystem::path& output,
                             std::size_t words_in_topic) {
  TextFile file(output);
  const std::vector<std::vector<WordId>> words = top_words(model, words_in_topic);
  std::string text;
  for (std::size_t topic = 0; topic < words.size(); ++topic) {
    std::string list;
    for (const WordId word : words[topic]) {
      append_word(list, model.vocabulary()[word]);
      list += ' ';
    }
    text += fmt::format("{}\t{:.6g}\t", topic, model.summary().priors.alpha[topic]);
    append_cell(text, list);
    text += '\n';
  }
  file.write(text);
  file.commit();
}

}  // namespace lyre
