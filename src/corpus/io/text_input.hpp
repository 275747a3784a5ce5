#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "corpus/io/byte_source.hpp"
#include "corpus/io/encoding.hpp"
#include "corpus/io/scan.hpp"
#include "lyre/error.hpp"

namespace lyre::corpus {

/// A place in a file. After a seek, the lines that were passed are counted only if a message needs them.
struct Place {
  std::filesystem::path path;
  std::uint64_t bytes_passed = 0;
  std::uint64_t lines = 0;  ///< Since those bytes.

  /// "FILE:LINE: cause", for the line that follows `text_after`.
  [[nodiscard]] InputError error(std::string_view cause, std::string_view text_after = {}) const;
};

/// Whole records, ending in a line break.
struct Block {
  std::string text;
  Place place;

  /// For an error that points into `text`.
  [[nodiscard]] InputError error(const ParseError& error) const;
};

/// The length of the whole records at the start of some text. Empty where every line is a record.
using RecordCutter = std::function<std::size_t(std::string_view)>;

/// A file as UTF-8 with line feeds and no byte-order mark, in blocks. Call repair_utf8 on each.
class TextInput {
 public:
  /// An empty `encoding` is worked out from the first bytes.
  TextInput(std::unique_ptr<ByteSource> source, const std::string& encoding);
  TextInput(const std::filesystem::path& path, const std::string& encoding)
      : TextInput(std::make_unique<ByteSource>(path), encoding) {}

  /// The first records, repaired, to find the format and the header in. Call it before anything else.
  [[nodiscard]] Block head() const;
  void skip_lines(std::uint64_t lines);

  /// Keeps to the records that begin in a range of the stored bytes. Ranges that cover a file give each of
  /// its records once; the last must end at UINT64_MAX.
  void keep_to(std::uint64_t begin, std::uint64_t end, RecordCutter cutter);
  bool next(Block& block);

  /// Everything that is left, as it stands.
  Block rest(std::size_t most_bytes);

 private:
  void read_more(std::string& text, std::size_t until_size);
  void append_some(std::string& text, std::size_t bytes);
  bool cut_block(Block& block);
  void refuse_binary() const;
  [[nodiscard]] bool exact_offsets() const { return source_->seekable() && !transcoder_; }

  std::unique_ptr<ByteSource> source_;
  std::unique_ptr<Transcoder> transcoder_;
  bool carriage_returns_ = false;  ///< They end lines, as on old Macs.
  bool ended_ = false;

  std::string pending_;
  Place place_;               ///< Of pending_.
  std::uint64_t offset_ = 0;  ///< Of pending_ in the stored file; an estimate unless exact_offsets().
  std::uint64_t begin_ = 0;
  std::uint64_t end_ = UINT64_MAX;
  RecordCutter cutter_;
};

}  // namespace lyre::corpus
