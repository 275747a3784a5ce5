#include "corpus/text/splitter.hpp"

#include <array>

#include "corpus/io/scan.hpp"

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
    : pretokenized_(preparation.pretokenized), lowercase_(preparation.lowercase) {
  words.add(kGapSpelling);
}

void Splitter::split(std::string_view text, std::vector<WordId>& out) {
  if (!pretokenized_) {
    split_pieces(text, false, out);
    return;
  }
  for (std::string_view word; !(word = take_field(text)).empty();) out.push_back(words.add(word));
}

void Splitter::split_pieces(std::string_view text, bool is_normalized, std::vector<WordId>& out) {
  for (std::size_t at = 0; at < text.size();) {
    if (kind_at(text, at) == kOutside) {
      if (!is_blank(text[at]) && text[at] != '-') out.push_back(kGap);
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
      if ((kinds & kCapital) != 0 && lowercase_) piece = lowered_ = ascii_lowercase(piece);
      out.push_back(words.add(piece));
    } else if (is_normalized) {
      breaker_.split(piece, [&](std::string_view part, bool is_word) {
        out.push_back(is_word ? words.add(part) : kGap);
      });
    } else {
      add_foreign_piece(piece, out);
    }
  }
}

void Splitter::add_foreign_piece(std::string_view piece, std::vector<WordId>& out) {
  if (piece.size() > kLongestRememberedPiece) {
    while (!piece.empty()) {
      const std::size_t length = length_to_normalize(piece);
      split_pieces(normalized(piece.substr(0, length), lowercase_), true, out);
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
    split_pieces(normalized(piece, lowercase_), true, piece_words_);
    piece_offsets_.push_back(piece_words_.size());
  }
  out.insert(out.end(), piece_words_.data() + piece_offsets_[known],
             piece_words_.data() + piece_offsets_[known + 1]);
}

}  // namespace lyre::corpus
