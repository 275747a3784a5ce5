#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "corpus/io/block.hpp"
#include "corpus/io/byte_source.hpp"
#include "corpus/io/encoding.hpp"

namespace lyre::corpus {

/// Finds where records end, in a format whose records are not its lines.
struct RecordCutter {
  /// The length of the first records that together have `enough` bytes, or else of all the whole ones. With
  /// `complete`, no text follows.
  std::function<std::size_t(std::string_view text, std::size_t enough, bool complete)> cut;
  /// Of lines from anywhere in a file: a place where a record begins whatever came before, if they show one.
  /// Where this is given, only a quote can make a record span lines.
  std::function<std::optional<std::size_t>(std::string_view lines)> find_start{};

  explicit operator bool() const { return cut != nullptr; }
};

/// A file as UTF-8 with line feeds and no byte-order mark, in blocks.
class TextInput {
 public:
  /// An empty `encoding` is ICU's to find.
  TextInput(std::unique_ptr<ByteSource> source, const std::string& encoding, bool as_release_1 = false);
  TextInput(const std::filesystem::path& path, const std::string& encoding)
      : TextInput(std::make_unique<ByteSource>(path), encoding) {}

  /// The file's start, to find the format and the header in. `usable` says how much of some first bytes will
  /// do, or 0 if it needs more. Call this before anything else.
  Block head(const std::function<std::size_t(std::string_view)>& usable);
  /// Passes so many of this character, and what lies before them.
  void skip_past(std::uint64_t count, char end);

  /// Keeps to the records that begin in a range of the stored bytes. Ranges that cover a file give each of
  /// its records once; the last must end at UINT64_MAX.
  void keep_to(std::uint64_t begin, std::uint64_t end, RecordCutter cutter);
  /// Call load() on each.
  bool next(Block& block);

  /// Everything that is left, loaded.
  Block rest(std::size_t most_bytes);

 private:
  void choose_encoding(const std::string& stated, bool as_release_1);
  void read_more(std::string& text, std::size_t until_size);
  void append_some(std::string& text, std::size_t bytes);
  [[nodiscard]] std::optional<std::uint64_t> record_start_near(std::uint64_t offset) const;
  bool cut_block(Block& block);
  void trim_to_range(Block& block, std::uint64_t start) const;
  [[nodiscard]] bool exact_offsets() const { return source_->seekable() && !transcoder_; }

  std::shared_ptr<ByteSource> source_;
  std::unique_ptr<Transcoder> transcoder_;  ///< This or code_page_ is set.
  std::shared_ptr<CodePage> code_page_;
  bool carriage_returns_ = false;  ///< They end lines, as on old Macs.
  bool ended_ = false;

  std::string pending_;
  Place place_;               ///< Of pending_.
  std::uint64_t offset_ = 0;  ///< Of pending_ in the stored file; an estimate unless exact_offsets().
  std::uint64_t begin_ = 0;
  std::uint64_t end_ = UINT64_MAX;
  RecordCutter cutter_;
  bool fetches_later_ = false;  ///< Whether blocks fetch their own lines, once pending_ is used up.
};

}  // namespace lyre::corpus
