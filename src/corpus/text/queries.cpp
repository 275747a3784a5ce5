#include "corpus/text/queries.hpp"

#include <unordered_map>

#include "corpus/io/scan.hpp"
#include "corpus/io/text_input.hpp"
#include "corpus/text/tokenizer.hpp"

namespace lyre {
namespace corpus {
namespace {

class QueryMatcher {
 public:
  QueryMatcher(const StringTable& vocabulary, const Preparation& preparation)
      : from_text_(preparation.from_text), tokenizer_(preparation) {
    for (WordId word = 0; word < vocabulary.size(); ++word) words_.emplace(vocabulary[word], word);
    for (WordId word = 0; !from_text_ && word < vocabulary.size(); ++word) {
      words_.emplace(normalized(vocabulary[word], true), word);
    }
  }

  QueryWords match(std::string text) {
    repair_utf8(text);
    QueryWords query;
    if (from_text_) {
      add_prepared(text, query);
      return query;
    }
    for (std::string_view rest = text, piece; !(piece = take_field(rest)).empty();) {
      if (!add(piece, query) && !add(normalized(piece, true), query)) add_prepared(piece, query);
    }
    return query;
  }

 private:
  bool add(std::string_view spelling, QueryWords& query) const {
    const auto found = words_.find(std::string(spelling));
    if (found != words_.end()) query.known.push_back(found->second);
    return found != words_.end();
  }

  void add_prepared(std::string_view text, QueryWords& query) {
    std::vector<WordId> all;
    std::vector<WordId> kept;
    tokenizer_.split(text, all);
    tokenizer_.select(all, kept);
    for (const WordId word : kept) {
      if (!add(tokenizer_.words()[word], query)) query.unknown.emplace_back(tokenizer_.words()[word]);
    }
  }

  bool from_text_;
  Tokenizer tokenizer_;
  std::unordered_map<std::string, WordId> words_;
};

}  // namespace
}  // namespace corpus

std::vector<QueryWords> match_queries(std::span<const std::string> texts, const StringTable& vocabulary,
                                      const Preparation& preparation) {
  corpus::QueryMatcher matcher(vocabulary, preparation);
  std::vector<QueryWords> queries;
  for (const std::string& text : texts) queries.push_back(matcher.match(text));
  return queries;
}

std::vector<std::string> read_queries(const std::filesystem::path& file) {
  constexpr std::size_t kMostBytes = std::size_t{1} << 26U;
  const corpus::Block all = corpus::TextInput(file, "").rest(kMostBytes);
  std::vector<std::string> lines;
  for (std::string_view rest = all.text; !rest.empty();) lines.emplace_back(corpus::take_line(rest));
  return lines;
}

}  // namespace lyre
