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

/// NFC, with invisible characters taken out or made blanks. NFKC must wait until the words are found: it
/// would make letters of a sign such as ™.
std::string ready_to_split(std::string_view text);
/// As normalized(), but Thai, Lao, lone Korean letters and a final sigma keep their spelling, and the
/// optional marks of Arabic and Hebrew go.
std::string normalized_word(std::string_view word, bool fold_case);
/// Whether it is all blanks and hyphens, which a phrase may span.
bool is_word_space(std::string_view text);
/// A blank if there is no such character.
std::string as_utf8(char32_t character);

/// Whether ISO 639-1 has it.
bool is_language_code(std::string_view code);
/// Such as "German".
std::string language_name(const std::string& code);
/// Whether the language's capital I is that of ı.
constexpr bool has_dotless_i(std::string_view code) { return code == "tr" || code == "az"; }

struct WordShape {
  std::size_t characters = 0;
  bool has_letter = false;
  bool has_ideograph = false;
  bool has_hangul = false;  ///< A whole syllable.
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
