#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "corpus/text/dictionary.hpp"
#include "corpus/text/preparation.hpp"
#include "corpus/text/stripper.hpp"
#include "corpus/text/token_pattern.hpp"
#include "corpus/text/unicode.hpp"

namespace lyre::corpus {

/// Stands for punctuation, which no found phrase may span. It is the first word of a splitter's dictionary.
inline constexpr WordId kGap = 0;
inline constexpr std::string_view kGapSpelling = "\n";

/// Splits text into normalised words, and numbers them. For one thread.
///
/// ASCII blanks and punctuation end a word, but for an apostrophe or an underscore inside it, a point or a
/// comma between digits, and a point between single letters ("U.S."). ICU splits and normalises whatever
/// piece then holds other characters. So ASCII costs no call of ICU, nor depends on its version.
class Splitter {
 public:
  explicit Splitter(const Preparation& preparation);

  void split(std::string_view text, std::vector<WordId>& out);

  /// Where the text may be Turkish, folding case leaves each I for its document's language to decide.
  [[nodiscard]] bool keeps_capital_i() const { return keeps_capital_i_; }
  /// Where #tag or @name is a stop word, such a mark before a word is given as a word itself.
  [[nodiscard]] bool is_tag_mark(std::string_view text) const {
    return marks_tags_ && (text == "#" || text == "@");
  }

  Dictionary words;

 private:
  void split_pieces(std::string_view text, bool is_normalized, std::vector<WordId>& out);
  void add_foreign_piece(std::string_view piece, std::vector<WordId>& out);
  void split_foreign_piece(std::string_view piece, std::vector<WordId>& out);
  void split_by_pattern(std::string_view text, std::vector<WordId>& out);
  std::string_view lowered(std::string_view ascii);
  [[nodiscard]] std::string spelling_of(std::string_view word) const;

  bool normalizes_first_;  ///< As version 1 did.
  bool pretokenized_;
  bool lowercase_;
  bool keeps_capital_i_;
  bool marks_tags_;
  Stripper stripper_;
  std::optional<TokenPattern> pattern_;
  WordBreaker breaker_;
  std::string lowered_;

  // What ICU made of the short pieces seen lately.
  Dictionary pieces_;
  std::vector<std::size_t> piece_offsets_{0};
  std::vector<WordId> piece_words_;
};

}  // namespace lyre::corpus
