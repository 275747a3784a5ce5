#include "analysis/excerpts.hpp"

#include <algorithm>
#include <utility>

namespace lyre {
namespace {

constexpr std::size_t kWordsOnCard = 24;

std::vector<WordId> commonest_first(NarrowSpan tokens) {
  std::vector<WordId> sorted(tokens.begin(), tokens.end());
  std::ranges::sort(sorted);
  std::vector<std::pair<std::ptrdiff_t, WordId>> ranked;  // With counts negated.
  for (const WordId word : sorted) {
    if (ranked.empty() || ranked.back().second != word) ranked.emplace_back(0, word);
    --ranked.back().first;
  }
  std::ranges::sort(ranked);
  std::vector<WordId> words;
  words.reserve(ranked.size());
  for (const auto& [count, word] : ranked) words.push_back(word);
  return words;
}

}  // namespace

std::string shortened_for_card(std::string_view text, std::size_t most_bytes) {
  if (text.size() <= most_bytes) return std::string(text);
  std::size_t end = most_bytes;
  while (end > 0 && (static_cast<unsigned char>(text[end]) & 0xc0U) == 0x80) --end;
  return std::string(text.substr(0, end)) + "\u2026";
}

std::string card_words(const Model& model, NarrowSpan tokens, bool ordered) {
  const std::vector<WordId> words =
      ordered ? std::vector(tokens.begin(), tokens.end()) : commonest_first(tokens);
  std::string text;
  for (const WordId word : std::span(words).first(std::min(words.size(), kWordsOnCard))) {
    text.append(text.empty() ? "" : " ").append(model.vocabulary[word]);
  }
  return shortened_for_card(words.size() > kWordsOnCard ? text + " \u2026" : text);
}

}  // namespace lyre
