#include "corpus/text/splitter.hpp"

#include <algorithm>
#include <array>

#include "corpus/io/encoding.hpp"
#include "corpus/io/scan.hpp"
#include "corpus/text/lowercase.hpp"

namespace lyre::corpus {
namespace {

constexpr std::size_t kLongestRememberedPiece = 64;
constexpr std::size_t kMostRememberedPieces = 500'000;
/// Ordering a run of accents takes quadratic time, so ICU gets no more than this at once.
constexpr std::size_t kLongestNormalizedPiece = 8192;

enum ByteKind : std::uint8_t { kOutside = 0, kPlain = 1, kCapital = 2, kForeign = 4 };

constexpr std::array<std::uint8_t, 256> kByteKinds = [] {
  std::array<std::uint8_t, 256> kinds{};
  for (std::size_t byte = 0; byte < kinds.size(); ++byte) {
    if ((byte >= 'a' && byte <= 'z') || (byte >= '0' && byte <= '9')) kinds[byte] = kPlain;
    if (byte >= 'A' && byte <= 'Z') kinds[byte] = kCapital;
    if (byte >= 0x80) kinds[byte] = kForeign;
  }
  return kinds;
}();

std::uint8_t kind_at(std::string_view text, std::size_t at) {
  return at < text.size() ? kByteKinds[static_cast<unsigned char>(text[at])] : std::uint8_t{kOutside};
}

/// Whether the mark at `at`, with a word's bytes on both sides, is part of the word that began at `start`.
bool mark_joins(std::string_view text, std::size_t start, std::size_t at) {
  const bool digits = is_digit(text[at - 1]) && is_digit(text[at + 1]);
  switch (text[at]) {
    case '\'':
    case '_':
      return true;
    case '"':  // Hebrew abbreviations have one inside.
      return kind_at(text, at - 1) == kForeign && kind_at(text, at + 1) == kForeign;
    case ',':
      return digits;
    case '.':
      return digits || ((at - 1 == start || text[at - 2] == '.') && kind_at(text, at + 2) == kOutside &&
                        !is_digit(text[at - 1]) && !is_digit(text[at + 1]));
    default:
      return false;
  }
}

/// Logs keep a terminal's colour codes, whose last letter would stick to the next word.
std::size_t escape_length(std::string_view text) {
  const std::size_t last = text.find_first_not_of("0123456789;", 2);
  return text.starts_with("\x1b[") && last != std::string_view::npos && kind_at(text, last) != kForeign
             ? last + 1
             : 1;
}

/// How much of a long piece to take: up to a full stop if there is one, else up to a whole character.
std::size_t length_to_normalize(std::string_view piece) {
  if (piece.size() <= kLongestNormalizedPiece) return piece.size();
  const std::size_t stop = piece.substr(0, kLongestNormalizedPiece).rfind("\u3002");
  if (stop != std::string_view::npos && stop != 0) return stop;
  std::size_t length = kLongestNormalizedPiece;
  while (length > 1 && (piece[length] & 0xc0) == 0x80) --length;
  return length;
}

}  // namespace

Splitter::Splitter(const Preparation& preparation)
    : normalizes_first_(preparation.version == 1),
      pretokenized_(preparation.pretokenized),
      lowercase_(preparation.lowercase),
      keeps_capital_i_(lowercase_ && !pretokenized_ &&
                       std::ranges::any_of(preparation.languages, has_dotless_i, &Language::code)),
      marks_tags_(preparation.token_pattern.empty() && std::ranges::any_of(preparation.stop_phrases,
                                                                           [](const std::string& phrase) {
                                                                             return phrase[0] == '#' ||
                                                                                    phrase[0] == '@';
                                                                           })),
      stripper_(preparation.strip) {
  words.add(kGapSpelling);
  if (!preparation.token_pattern.empty())
    pattern_.emplace(preparation.token_pattern, lowercase_ && !pretokenized_);
}

void Splitter::split(std::string_view text, std::vector<WordId>& out) {
  text = stripper_.strip(text);
  if (pattern_) {
    split_by_pattern(text, out);
  } else if (pretokenized_) {
    for (std::string_view word; !(word = take_field(text)).empty();) out.push_back(words.add(word));
  } else {
    split_pieces(text, false, out);
  }
}

std::string_view Splitter::lowered(std::string_view ascii) {
  if (lowered_.size() < ascii.size()) lowered_.resize(ascii.size());
  const char spared = keeps_capital_i_ ? 'I' : '\0';
  std::ranges::transform(ascii, lowered_.begin(), [spared](char c) {
    return static_cast<char>(
        c + ((kByteKinds[static_cast<unsigned char>(c)] == kCapital && c != spared) ? 'a' - 'A' : 0));
  });
  return std::string_view(lowered_).substr(0, ascii.size());
}

std::string Splitter::spelling_of(std::string_view word) const {
  std::string spelling;
  for (std::size_t at = 0; keeps_capital_i_ && (at = word.find('I')) != std::string_view::npos;) {
    spelling += normalized_word(word.substr(0, at), true) + 'I';
    word.remove_prefix(at + 1);
  }
  return spelling + normalized_word(word, lowercase_);
}

void Splitter::split_by_pattern(std::string_view text, std::vector<WordId>& out) {
  std::string ready;
  if (pretokenized_ && lowercase_) text = ready = lowercased(text);
  if (!pretokenized_ && !is_ascii(text)) text = ready = ready_to_split(text);
  pattern_->split(text, [&](std::string_view before, std::string_view match) {
    if (!is_word_space(before)) out.push_back(kGap);
    std::string word(pretokenized_ ? match : "");
    while (!pretokenized_ && !match.empty()) {
      const std::size_t length = length_to_normalize(match);
      word += spelling_of(match.substr(0, length));
      match.remove_prefix(length);
    }
    word = std::string(trimmed(word));
    std::ranges::replace_if(word, is_blank, '_');  // The outputs have blanks between words.
    if (!word.empty()) out.push_back(words.add(word));
  });
}

void Splitter::split_pieces(std::string_view text, bool is_normalized, std::vector<WordId>& out) {
  for (std::size_t at = 0; at < text.size();) {
    if (kind_at(text, at) == kOutside) {
      if (!is_blank(text[at]) && text[at] != '-') {
        out.push_back(kGap);
        if (is_tag_mark(text.substr(at, 1)) && kind_at(text, at + 1) != kOutside) {
          out.push_back(words.add(text.substr(at, 1)));
        }
      }
      at += text[at] == '\x1b' ? escape_length(text.substr(at)) : 1;
      continue;
    }
    const std::size_t start = at;
    unsigned kinds = 0;
    for (;; ++at) {
      for (std::uint8_t kind = 0; (kind = kind_at(text, at)) != kOutside; ++at) kinds |= kind;
      if (kind_at(text, at + 1) == kOutside || !mark_joins(text, start, at)) break;
    }
    std::string_view piece = text.substr(start, at - start);

    if ((kinds & kForeign) == 0) {
      if ((kinds & kCapital) != 0 && lowercase_) piece = lowered(piece);
      out.push_back(words.add(piece));
    } else if (!is_normalized) {
      add_foreign_piece(piece, out);
    } else if (normalizes_first_) {
      breaker_.split(piece, [&](std::string_view part, bool is_word) {
        out.push_back(is_word ? words.add(part) : kGap);
      });
    } else {
      out.push_back(words.add(piece));
    }
  }
}

void Splitter::split_foreign_piece(std::string_view piece, std::vector<WordId>& out) {
  if (normalizes_first_) {
    split_pieces(normalized(piece, lowercase_), true, out);
    return;
  }
  breaker_.split(ready_to_split(piece), [&](std::string_view part, bool is_word) {
    if (is_word) {
      split_pieces(spelling_of(part), true, out);  // Wide punctuation in it has become ASCII.
    } else if (!is_word_space(part)) {
      out.push_back(kGap);
    }
  });
}

void Splitter::add_foreign_piece(std::string_view piece, std::vector<WordId>& out) {
  if (piece.size() > kLongestRememberedPiece) {
    while (!piece.empty()) {
      const std::size_t length = length_to_normalize(piece);
      split_foreign_piece(piece.substr(0, length), out);
      piece.remove_prefix(length);
    }
    return;
  }
  if (pieces_.size() == kMostRememberedPieces) {
    pieces_ = {};
    piece_offsets_.resize(1);
    piece_words_.clear();
  }
  const WordId known = pieces_.add(piece);
  if (known + 1 == piece_offsets_.size()) {
    split_foreign_piece(piece, piece_words_);
    piece_offsets_.push_back(piece_words_.size());
  }
  out.insert(out.end(), piece_words_.data() + piece_offsets_[known],
             piece_words_.data() + piece_offsets_[known + 1]);
}

}  // namespace lyre::corpus
