#include "corpus/io/text_input.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "corpus/limits.hpp"

namespace lyre::corpus {
namespace {

constexpr std::size_t kBlockBytes = 256U << 10U;
constexpr std::size_t kSniffBytes = 4096;
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

std::size_t whole_lines(std::string_view text) { return text.rfind('\n') + 1; }

std::string too_long() {
  return fmt::format("this line or row is longer than the limit of {} MiB", kMaxRecordBytes >> 20U);
}

bool lines_end_in_returns(std::string_view text) {
  std::size_t lone_returns = 0;
  for (std::size_t at = text.find('\r'); at != std::string_view::npos; at = text.find('\r', at + 1)) {
    if (!text.substr(at + 1).starts_with('\n') && !text.substr(at + 1).starts_with("\r\n")) ++lone_returns;
  }
  if (lone_returns == 0) return false;
  // Line feeds may still stand inside a table's cells, so the first line decides.
  const std::size_t first = text.find_first_of("\r\n");
  const std::string_view line_end = text.substr(first, text.find_first_not_of("\r\n", first) - first);
  return line_end.find('\n') == std::string_view::npos && lone_returns * 20 > count_lines(text);
}

}  // namespace

InputError Place::error(std::string_view cause, std::string_view text_after) const {
  std::uint64_t line = lines + count_lines(text_after) + 1;
  if (bytes_passed != 0) {
    ByteSource source(path);
    std::string piece(kBlockBytes, '\0');
    for (std::uint64_t left = bytes_passed, got = 1; left != 0 && got != 0; left -= got) {
      got = source.read(std::span(piece).first(std::min<std::uint64_t>(left, piece.size())));
      line += count_lines(std::string_view(piece).substr(0, got));
    }
  }
  return InputError(fmt::format("{}:{}: {}", path == "-" ? "standard input" : path.string(), line, cause));
}

InputError Block::error(const ParseError& error) const {
  const bool inside = std::less_equal<>()(text.data(), error.where()) &&
                      std::less_equal<>()(error.where(), text.data() + text.size());
  return place.error(error.what(),
                     std::string_view(text).substr(0, inside ? error.where() - text.data() : 0));
}

TextInput::TextInput(std::unique_ptr<ByteSource> source, const std::string& encoding)
    : source_(std::move(source)), place_{source_->path()} {
  read_more(pending_, kSniffBytes);
  std::string name(wide_encoding(pending_));
  if (!encoding.empty() && !pending_.starts_with(kByteOrderMark)) name = encoding;
  if (!name.empty()) {
    transcoder_ = std::make_unique<Transcoder>(name);
    try {
      transcoder_->append(std::exchange(pending_, {}), pending_);
      if (ended_) transcoder_->append({}, pending_);
    } catch (const StreamError& error) {
      throw place_.error(error.what(), pending_);
    }
  }
  refuse_binary();
  while (pending_.starts_with(kByteOrderMark)) {
    pending_.erase(0, kByteOrderMark.size());
    offset_ += kByteOrderMark.size();
  }
  read_more(pending_, kBlockBytes);
  if (lines_end_in_returns(pending_)) {
    carriage_returns_ = true;
    std::ranges::replace(pending_, '\r', '\n');
  }
  while (!ended_ && pending_.find('\n') == std::string::npos) {
    if (pending_.size() > kMaxRecordBytes) throw place_.error(too_long());
    read_more(pending_, std::min(pending_.size() * 4, kMaxRecordBytes + 1));
  }
}

void TextInput::refuse_binary() const {
  using Kind = std::pair<std::string_view, std::string_view>;
  static constexpr std::array kKinds{
      Kind{"PK\x03\x04", "a zip archive or a workbook; unpack it, or save it as CSV"},
      Kind{"\xd0\xcf\x11\xe0", "an Office file; save it as CSV or text"},
      Kind{"\xfd\x37zXZ", "compressed with xz; use gzip or zstd, or pipe it in"},
      Kind{"BZh91AY", "compressed with bzip2; use gzip or zstd, or pipe it in"},
      Kind{"%PDF-", "a PDF; extract its text first"},
      Kind{"PAR1\x15", "a Parquet file; save it as CSV or JSON Lines"}};
  const std::string_view start = std::string_view(pending_).substr(0, kSniffBytes);
  for (const auto& [magic, advice] : kKinds) {
    if (start.starts_with(magic)) throw place_.error(fmt::format("this is {}", advice));
  }
  // A stray NUL does turn up in real text.
  if (static_cast<std::size_t>(std::ranges::count(start, '\0')) > 4) {
    throw place_.error("this is binary data, not text");
  }
}

void TextInput::append_some(std::string& text, std::size_t bytes) {
  if (transcoder_) {
    std::string raw(std::min(bytes + 4, kBlockBytes), '\0');
    raw.resize(source_->read(raw));
    ended_ = raw.empty();
    transcoder_->append(raw, text);
    return;
  }
  const std::size_t size = text.size();
  text.resize(size + std::min(bytes, std::max(size, kBlockBytes / 8)));
  const std::size_t got = source_->read(std::span(text).subspan(size));
  text.resize(size + got);
  ended_ = got == 0;
}

void TextInput::read_more(std::string& text, std::size_t until_size) {
  const std::size_t start = text.size();
  try {
    while (!ended_ && text.size() < until_size) append_some(text, until_size - text.size());
  } catch (const StreamError& error) {
    throw place_.error(error.what(), text);
  }
  if (carriage_returns_)
    std::replace(text.begin() + static_cast<std::ptrdiff_t>(start), text.end(), '\r', '\n');
}

Block TextInput::head() const {
  Block head{ended_ ? pending_ : pending_.substr(0, whole_lines(pending_)), place_};
  if (!head.text.empty() && !head.text.ends_with('\n')) head.text += '\n';
  repair_utf8(head.text);
  return head;
}

void TextInput::skip_lines(std::uint64_t lines) {
  std::string_view rest = pending_;
  for (std::uint64_t line = 0; line < lines; ++line) take_line(rest);
  const std::size_t bytes = pending_.size() - rest.size();
  pending_.erase(0, bytes);
  offset_ += bytes;
  place_.lines += lines;
}

void TextInput::keep_to(std::uint64_t begin, std::uint64_t end, RecordCutter cutter) {
  cutter_ = std::move(cutter);
  begin_ = begin;
  end_ = end;
  if (!exact_offsets()) offset_ = 0;
  if (cutter_ || !exact_offsets() || carriage_returns_ || begin <= offset_) return;
  // The line that holds the byte before `begin` belongs to an earlier range.
  offset_ = begin - 1;
  source_->seek(offset_);
  place_ = {place_.path, offset_, 0};
  pending_.clear();
  ended_ = false;
  for (;;) {
    read_more(pending_, kBlockBytes);
    if (ended_ || pending_.find('\n') != std::string::npos) break;
    offset_ += std::exchange(pending_, {}).size();
    if (offset_ >= end_) return;
  }
  skip_lines(1);
}

bool TextInput::cut_block(Block& block) {
  std::string& text = block.text;
  text = pending_;
  std::size_t length = 0;
  for (std::size_t size = kBlockBytes; length == 0; size = std::min(text.size() * 4, kMaxRecordBytes + 1)) {
    if (text.size() > kMaxRecordBytes && size <= text.size() && size != kBlockBytes) {
      throw place_.error(too_long() + (cutter_ ? "; is a quote left open?" : ""));
    }
    read_more(text, size);
    if (text.empty()) return false;
    length = ended_ ? text.size() : (cutter_ ? cutter_(text) : whole_lines(text));
  }
  pending_.assign(text, length);
  text.resize(length);
  block.place = place_;
  place_.lines += count_lines(text);
  return true;
}

bool TextInput::next(Block& block) {
  while (offset_ < end_) {
    const std::uint64_t start = offset_;
    if (!cut_block(block)) return false;
    // Every rank that reads this far sees the same blocks at the same offsets.
    offset_ = exact_offsets() ? start + block.text.size() : source_->position();
    if (start < begin_) continue;
    if (!block.text.ends_with('\n')) block.text += '\n';
    if (!cutter_ && exact_offsets() && !carriage_returns_ && offset_ > end_) {
      block.text.resize(block.text.find('\n', end_ - start - 1) + 1);
    }
    return true;
  }
  return false;
}

Block TextInput::rest(std::size_t most_bytes) {
  Block all{std::move(pending_), place_};
  pending_.clear();
  read_more(all.text, most_bytes + 1);
  if (all.text.size() > most_bytes) {
    throw place_.error(fmt::format("the file is longer than the limit of {} MiB", most_bytes >> 20U));
  }
  return all;
}

}  // namespace lyre::corpus
