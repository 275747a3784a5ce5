#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lyre {

class DocumentsInMemory;

enum class Orientation : std::uint8_t { kAuto, kDocumentsByWords, kWordsByDocuments };

/// How a quote is written inside a table's quoted field. With kNone, quotes are text like any other.
enum class Quotes : std::uint8_t { kAuto, kDoubled, kBackslash, kNone };

/// The `corpus` section of the config. An empty optional or name is `auto`.
struct CorpusOptions {
  // What the input is.
  std::filesystem::path path;  ///< A file, a folder, a glob, or "-" for standard input.
  std::string format = "auto";
  /// Empty: look beside the corpus. If it is not there, or this is "none", a word's id is its name.
  std::filesystem::path vocabulary{};
  std::string encoding{};
  std::optional<std::uint32_t> first_id{};
  Orientation orientation = Orientation::kAuto;
  bool round_counts = false;
  std::optional<char> delimiter{};
  Quotes quotes = Quotes::kAuto;
  std::optional<bool> header{};
  std::optional<std::uint64_t> skip_rows{};  ///< Under the header.
  std::string sheet{};
  std::string layer = "X";
  std::string genome{};
  std::vector<std::string> feature_types{};
  std::string word_column{};
  bool binarize = false;
  std::vector<std::string> text_column{};
  /// For new documents: the columns that the run's text came from, stated or guessed. No key sets them.
  std::vector<std::string> run_text_columns{};
  std::string id_column{};  ///< Or "none".
  std::vector<std::string> metadata_columns{};
  /// This rank's own documents, from a program that embeds Lyre. They take the place of all the above.
  std::shared_ptr<const DocumentsInMemory> in_memory{};
  /// To continue a run of release 1, whose corpus must be read and prepared as it was then. No key sets it.
  bool as_release_1 = false;

  // How text becomes words.
  std::string language{};                           ///< An ISO 639-1 code.
  std::optional<std::vector<std::string>> strip{};  ///< Of urls, emails, markup and mentions.
  std::string token_pattern{};                      ///< Empty: none.
  bool pretokenized = false;
  bool lowercase = true;
  bool keep_numbers = false;
  std::uint32_t min_word_length = 2;
  std::optional<std::vector<std::string>> stopwords{};  ///< Languages and files.
  bool stem = false;
  std::filesystem::path phrases{};
  bool find_phrases = false;
  double phrase_threshold = 0.5;
  std::uint64_t phrase_min_count = 10;
  std::optional<std::uint64_t> chunk_words{};  ///< Empty: none.

  // Which words are kept.
  std::optional<std::uint64_t> min_documents{};
  std::uint64_t min_count = 1;
  double max_document_share = 1;
  std::optional<std::uint64_t> max_words{};  ///< Empty: all.
};

/// How to read another file for a model whose corpus was read with `first`. What described that corpus is
/// kept as far as the new file's name suggests the same kind, and its vocabulary unless the file has its own.
CorpusOptions options_for_other_file(const CorpusOptions& first, const std::filesystem::path& path);

/// What `format` may be.
std::vector<std::string_view> format_names();
/// The languages that `stopwords` may name.
std::vector<std::string_view> stop_list_names();

}  // namespace lyre
