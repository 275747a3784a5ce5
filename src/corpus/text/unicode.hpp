#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

/// What ICU knows. All text is valid UTF-8.
namespace lyre::corpus {

/// NFC: accents are composed, and nothing that a reader sees changes.
std::string composed(std::string_view text);

/// NFKC, with case folded if asked, and with typographic apostrophes made plain.
std::string normalized(std::string_view text, bool fold_case);

struct WordShape {
  std::size_t characters = 0;
  bool has_letter = false;
  bool has_ideograph = false;
};
WordShape shape_of(std::string_view word);

/// Finds word boundaries, by dictionary in scripts that have no spaces. For one thread.
class WordBreaker {
 public:
  WordBreaker();
  WordBreaker(WordBreaker&&) noexcept;
  WordBreaker& operator=(WordBreaker&&) noexcept;
  WordBreaker(const WordBreaker&) = delete;
  WordBreaker& operator=(const WordBreaker&) = delete;
  ~WordBreaker();

  /// Calls visit(segment, whether it is a word or a number) for all of the text.
  void split(std::string_view text, const std::function<void(std::string_view, bool)>& visit);

 private:
  struct State;
  std::unique_ptr<State> state_;  ///< Made when first needed: ASCII text never loads the rules.
};

}  // namespace lyre::corpus
