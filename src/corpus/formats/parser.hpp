#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/string_table.hpp"
#include "corpus/formats/sink.hpp"
#include "corpus/io/text_input.hpp"

namespace lyre::corpus {

struct Source;

/// The sizes that a matrix's header declares, and the line of each.
struct Declared {
  struct Size {
    std::uint64_t value = 0;
    std::uint64_t line = 0;
  };
  Size documents;
  Size words;
  Size entries;
};

/// Reads the records of one file. Once made, several threads may use it.
struct Parser {
  /// Takes whole records that end in a line break. Bad input is a ParseError.
  std::function<void(std::string_view records, Sink&)> parse;
  std::uint64_t header_lines = 0;
  char header_end = '\n';  ///< What ends each of those lines.
  RecordCutter cutter{};
  /// Takes the file's last block after `parse`, if there is a cutter.
  std::function<void(std::string_view records)> check_end{};
  Declared declared{};
  std::vector<std::string> notes{};
  std::vector<std::string> text_columns{};  ///< As chosen, for later files to follow.
  std::optional<StringTable> words{};       ///< If the header has them.
  std::optional<StringTable> document_names{};
};

/// How a format gives its words.
enum class WordsAs : std::uint8_t { kIds, kSpellings, kText };

/// How a format lays out its documents.
enum class Layout : std::uint8_t {
  kLines,
  kLabelledLines,  ///< Each has one value of metadata, called "label".
  kTable,
  kMatrix,  ///< Each line is one entry, in any order, under a header of sizes.
  kFiles,
  kSaved,
};

struct Format {
  std::string_view name;
  WordsAs words;
  Layout layout;
  /// Reads the header, if there is one, from a file's first lines. Bad input is a ParseError.
  Parser (*open)(std::string_view head, const Source& source);
  std::uint32_t first_id = 0;

  [[nodiscard]] bool matrix() const { return layout == Layout::kMatrix; }
};

std::span<const Format> all_formats();
const Format& format_named(std::string_view name);
/// The format "dtm", where its rows are words.
const Format& transposed_dtm_format();

Parser open_uci(std::string_view head, const Source& source);
Parser open_matrix_market(std::string_view head, const Source& source);
Parser open_ldac(std::string_view head, const Source& source);
Parser open_libsvm(std::string_view head, const Source& source);
Parser open_lightlda(std::string_view head, const Source& source);
Parser open_harp(std::string_view head, const Source& source);
Parser open_plda(std::string_view head, const Source& source);
Parser open_yahoo(std::string_view head, const Source& source);
Parser open_vw(std::string_view head, const Source& source);
Parser open_bigartm(std::string_view head, const Source& source);
Parser open_mallet(std::string_view head, const Source& source);
Parser open_lines(std::string_view head, const Source& source);
Parser open_csv(std::string_view head, const Source& source);
Parser open_jsonl(std::string_view head, const Source& source);
Parser open_json(std::string_view head, const Source& source);
Parser open_dtm(std::string_view head, const Source& source);
Parser open_transposed_dtm(std::string_view head, const Source& source);
/// Takes the whole of a file that is one document.
Parser open_document_file(const std::string& name, const Source& source);

}  // namespace lyre::corpus
