#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/string_table.hpp"
#include "core/types.hpp"

namespace lyre {

/// Documents that a program hands over in place of a file. They are prepared as a file's would be. What is
/// wrong with them is an InputError as they are added.
class DocumentsInMemory {
 public:
  enum class Kind : std::uint8_t { kTexts, kTokens, kCounts };

  /// None yet.
  explicit DocumentsInMemory(Kind kind) : kind_(kind) {}

  /// A whole text, a token of the document in hand, or the next word of the counts' vocabulary.
  void add_string(std::string_view text);
  /// Ends a document of tokens.
  void end_document();
  /// The rows of a compressed sparse matrix, once its vocabulary has been added.
  void set_counts(std::span<const std::uint64_t> offsets, std::span<const WordId> words,
                  std::span<const std::uint32_t> counts);
  /// Once the documents are all there. `labels` has for each an id, which may be empty, and then a value for
  /// each name. corpus.metadata_columns chooses among these as among a table's columns.
  void set_labels(std::vector<std::string> metadata_names, StringTable labels);

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] std::size_t size() const { return offsets_.size() - 1; }
  [[nodiscard]] const StringTable& strings() const { return strings_; }
  /// Document d has the strings, or the words and counts, from offsets()[d] to offsets()[d + 1].
  [[nodiscard]] const std::vector<std::uint64_t>& offsets() const { return offsets_; }
  [[nodiscard]] const std::vector<WordId>& words() const { return words_; }
  [[nodiscard]] const std::vector<std::uint32_t>& counts() const { return counts_; }
  [[nodiscard]] const std::vector<std::string>& metadata_names() const { return metadata_names_; }
  [[nodiscard]] const StringTable& labels() const { return labels_; }
  /// That were not UTF-8.
  [[nodiscard]] std::uint64_t repaired_lines() const { return repaired_lines_; }

  /// Removed in training, beside those of corpus.stopwords.
  std::vector<std::string> stop_words;

 private:
  Kind kind_;
  StringTable strings_;
  std::vector<std::uint64_t> offsets_{0};
  std::vector<WordId> words_;
  std::vector<std::uint32_t> counts_;
  std::vector<std::string> metadata_names_;
  StringTable labels_;
  std::uint64_t repaired_lines_ = 0;
};

/// "texts", "tokens" or "counts".
std::string_view kind_name(DocumentsInMemory::Kind kind);

namespace corpus {

struct Format;
struct Parser;

const Format& format_in_memory(const DocumentsInMemory& documents);
/// A parser that ignores its text and gives a block's worth of documents from `next`, which it moves on.
Parser next_block_in_memory(const DocumentsInMemory& documents, std::span<const std::string> metadata_names,
                            std::size_t& next);

}  // namespace corpus
}  // namespace lyre
