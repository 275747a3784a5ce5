#include "corpus/text/word_lists.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "corpus/io/scan.hpp"
#include "corpus/io/text_input.hpp"
#include "corpus/text/tokenizer.hpp"

namespace lyre {
namespace corpus {
namespace {

class SpellingIndex {
 public:
  SpellingIndex(const StringTable& vocabulary, const Preparation& preparation) {
    if (preparation.version > 1 && preparation.from_text) tokenizer_.emplace(preparation);
    for (WordId word = 0; word < vocabulary.size(); ++word) words_.emplace(vocabulary[word], word);
    for (WordId word = 0; word < vocabulary.size(); ++word)
      words_.emplace(normalized(vocabulary[word], true), word);
  }

  MatchedWords match(std::string line, std::string place) {
    for (const char* mark : {",", ";", "\"", "\u00a0", "\u3000", "\u3001", "\uff0c"})
      line = replaced(line, mark, " ");
    MatchedWords list{.place = std::move(place)};
    for (std::string_view rest = line, word; !(word = take_field(rest)).empty();) {
      auto found = words_.find(std::string(word));
      if (found == words_.end()) found = words_.find(normalized(word, true));
      if (found == words_.end() && tokenizer_) found = words_.find(prepared(word));
      if (found == words_.end()) {
        list.unknown.emplace_back(word);
      } else {
        list.known.push_back(found->second);
      }
    }
    std::ranges::sort(list.known);
    list.known.erase(std::ranges::unique(list.known).begin(), list.known.end());
    return list;
  }

 private:
  /// Empty unless it becomes one word.
  std::string prepared(std::string_view word) {
    std::vector<WordId> all;
    std::vector<WordId> kept;
    tokenizer_->split(word, all);
    tokenizer_->select(all, kept);
    return kept.size() == 1 ? std::string(tokenizer_->words()[kept[0]]) : "";
  }

  std::optional<Tokenizer> tokenizer_;
  std::unordered_map<std::string, WordId> words_;
};

}  // namespace
}  // namespace corpus

std::vector<MatchedWords> match_word_lists(const std::filesystem::path& file,
                                           std::span<const std::string> lines, const StringTable& vocabulary,
                                           const Preparation& preparation) {
  constexpr std::size_t kMostBytes = std::size_t{1} << 26U;
  corpus::SpellingIndex index(vocabulary, preparation);
  std::vector<MatchedWords> lists;
  if (!file.empty()) {
    const corpus::Block all = corpus::TextInput(file, "").rest(kMostBytes);
    std::size_t number = 0;
    for (std::string_view rest = all.text; !rest.empty();) {
      const std::string line(corpus::trimmed(corpus::take_line(rest)));
      MatchedWords list = index.match(line, fmt::format("{}:{}", file.string(), ++number));
      if (list.known.size() + list.unknown.size() > 0 && !(line + ' ').starts_with("# "))
        lists.push_back(std::move(list));
    }
  }
  for (const std::string& line : lines)
    lists.push_back(index.match(line, fmt::format("list {}", lists.size() + 1)));
  return lists;
}

}  // namespace lyre
