#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "corpus/formats/batch.hpp"
#include "corpus/io/encoding.hpp"
#include "corpus/io/scan.hpp"
#include "corpus/text/tokenizer.hpp"

namespace lyre::corpus {

/// What one thread has met while reading.
struct Tally {
  std::uint64_t entries = 0;   ///< Words with a count.
  std::uint64_t word_ids = 0;  ///< One past the largest.
  std::uint64_t skipped_lines = 0;
  std::uint64_t repaired_lines = 0;
  std::vector<std::string> encodings{};  ///< Of those.
  std::uint64_t missing_texts = 0;
  std::uint64_t joined_rows = 0;  ///< By quotes that may be stray.
};

/// Where one thread's parsers put what they find.
class Sink {
 public:
  /// With `whole_text`, words are only split, and are selected later.
  Sink(const Preparation& preparation, bool whole_text)
      : tokenizer(preparation), whole_text_(whole_text), composes_(preparation.version > 1) {}

  /// `where` is for the message if the document grows too long.
  void add_id(WordId word, std::uint64_t count, std::string_view where) {
    append_entry(batch_.codes, word, count);
    ++tally.entries;
    tally.word_ids = std::max<std::uint64_t>(tally.word_ids, word + 1);
    length_ += count;
    if (length_ > kMaxCount) {
      throw ParseError(where, fmt::format("this document has more tokens than the limit of {}", kMaxCount));
    }
  }

  /// Many of a matrix's entries at once. They must have no more tokens than the document has room() for.
  void add_entries(std::span<const Code> codes, std::uint64_t entries) {
    batch_.codes.insert(batch_.codes.end(), codes.begin(), codes.end());
    tally.entries += entries;
    length_ += tokens_in(codes);
  }
  [[nodiscard]] std::uint64_t room() const { return kMaxCount - length_; }

  void add_word(std::string_view word, std::uint64_t count) {
    Dictionary& words = tokenizer.words();
    add_id(composes_ && !is_ascii(word) ? words.add(composed(word)) : words.add(word), count, word);
  }

  void add_text(std::string_view text) {
    if (keeps_texts && !text.empty()) text_.append(text_.empty() ? "" : "\n").append(text);
    tokenizer.split(text, split_);
    if (!split_.empty() && split_.back() != kGap) split_.push_back(kGap);
  }

  /// A document's id, and then each of its metadata values. A format gives them for all documents or none.
  void add_label(std::string_view label) {
    label = trimmed(label);
    const bool has_return = label.find('\r') != std::string_view::npos;
    batch_.labels.push_back(composed(has_return ? replaced(label, "\r\n", "\n") : label));
  }

  void end_document() {
    if (!split_.empty()) end_text();
    if (keeps_texts) batch_.texts.push_back(std::exchange(text_, {}));
    batch_.offsets.push_back(batch_.codes.size());
    length_ = 0;
  }

  /// For a matrix, in place of end_document: the words that follow belong to this document of the file.
  void go_to_document(DocumentId document) {
    if (!batch_.documents.empty()) {
      if (batch_.documents.back() == document) return;
      end_document();
    }
    batch_.documents.push_back(document);
  }

  /// What was added since the last call.
  Batch take_batch() {
    if (!batch_.documents.empty()) end_document();
    Batch taken = batch_;  // A copy has no spare room, and this one's is used again.
    batch_.codes.clear();
    batch_.offsets.resize(1);
    batch_.documents.clear();
    batch_.labels = {};
    batch_.texts = {};
    return taken;
  }

  Tally tally;
  Tokenizer tokenizer;
  bool keeps_texts = false;

 private:
  /// A text whose words must be selected later is kept as it was split. Its last kGap shows that.
  void end_text() {
    if (whole_text_) tokenizer.languages_of(split_);
    if (whole_text_ || !tokenizer.select(split_, batch_.codes)) {
      batch_.codes.insert(batch_.codes.end(), split_.begin(), split_.end());
    }
    split_.clear();
  }

  bool whole_text_;
  bool composes_;  ///< So an accent is the same letter however it was stored.
  std::string text_;
  std::vector<WordId> split_;
  Batch batch_;
  std::uint64_t length_ = 0;
};

}  // namespace lyre::corpus
