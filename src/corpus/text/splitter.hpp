#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "corpus/text/dictionary.hpp"
#include "corpus/text/preparation.hpp"
#include "corpus/text/unicode.hpp"

namespace lyre::corpus {

/// Stands for punctuation, which no found phrase may span. It is the first word of a splitter's dictionary.
inline constexpr WordId kGap = 0;
inline constexpr std::string_view kGapSpelling = "\n";

/// Splits text into normalised words, and numbers them. For one thread.
///
/// ASCII blanks and punctuation end a word, but for an apostrophe or an underscore inside it, a point or a
/// comma between digits, and a point between single letters ("U.S."). ICU normalises and splits whatever
/// piece then holds other characters. So ASCII costs no call of ICU, nor depends on its version.
class Splitter {
 public:
  explicit Splitter(const Preparation& preparation);

  void split(std::string_view text, std::vector<WordId>& out);

  Dictionary words;

 private:
  void split_pieces(std::string_view text, bool is_normalized, std::vector<WordId>& out);
  void add_foreign_piece(std::string_view piece, std::vector<WordId>& out);

  bool pretokenized_;
  bool lowercase_;
  WordBreaker breaker_;
  std::string lowered_;

  // What ICU made of the short pieces seen lately.
  Dictionary pieces_;
  std::vector<std::size_t> piece_offsets_{0};
  std::vector<WordId> piece_words_;
};

}  // namespace lyre::corpus
