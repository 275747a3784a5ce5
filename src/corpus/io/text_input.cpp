#include "corpus/io/text_input.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "corpus/io/binary_kinds.hpp"
#include "corpus/limits.hpp"

namespace lyre::corpus {
namespace {

constexpr std::size_t kSniffBytes = 4096;
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

std::size_t cut_lines(std::string_view text, std::size_t enough, bool /*complete*/) {
  const std::size_t end = text.find('\n', enough - 1);
  return (end == std::string_view::npos ? text.rfind('\n') : end) + 1;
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

/// Without a last character that may be cut in two.
std::string_view whole_characters(std::string_view text) {
  for (int bytes = 0; bytes < 4 && !text.empty() && !is_ascii(text.substr(text.size() - 1)); ++bytes) {
    const bool leads = (text.back() & 0xc0) == 0xc0;
    text.remove_suffix(1);
    if (leads) break;
  }
  return text;
}

/// The first stretch of a file that is not UTF-8.
std::string first_foreign_text(const std::filesystem::path& path) {
  ByteSource source(path);
  std::string text;
  for (std::size_t got = 1; got != 0;) {
    const std::size_t size = text.size();
    text.resize(size + kBlockBytes);
    got = source.read(std::span(text).subspan(size));
    text.resize(size + got);
    const std::string_view whole = got == 0 ? text : whole_characters(text);
    if (!is_utf8(whole)) return std::string(whole);
    text.erase(0, whole.size());
  }
  return text;
}

}  // namespace

TextInput::TextInput(std::unique_ptr<ByteSource> source, const std::string& encoding, bool as_release_1)
    : source_(std::move(source)), place_{source_->path()} {
  read_more(pending_, kSniffBytes);
  choose_encoding(pending_.starts_with(kByteOrderMark) ? "" : encoding, as_release_1);
  if (const std::string_view kind = binary_kind(std::string_view(pending_).substr(0, kSniffBytes));
      !kind.empty())
    throw place_.error(fmt::format("this is {}", kind));
  while (pending_.starts_with(kByteOrderMark)) {
    pending_.erase(0, kByteOrderMark.size());
    offset_ += kByteOrderMark.size();
  }
  read_more(pending_, kBlockBytes);
  if (lines_end_in_returns(pending_)) {
    carriage_returns_ = true;
    std::ranges::replace(pending_, '\r', '\n');
  }
  if (code_page_) code_page_->learn_from_start(ended_ ? pending_ : whole_characters(pending_));
}

void TextInput::choose_encoding(const std::string& stated, bool as_release_1) {
  const std::string name = stated.empty() ? wide_encoding(pending_) : stated;
  if (name.empty() || (as_release_1 && stated.empty() && !name.starts_with("UTF"))) {
    code_page_ = as_release_1
                     ? CodePage::western()
                     : std::make_shared<CodePage>([path = place_.path] { return first_foreign_text(path); });
    return;
  }
  transcoder_ = std::make_unique<Transcoder>(name);
  try {
    transcoder_->append(std::exchange(pending_, {}), pending_);
    if (ended_) transcoder_->append({}, pending_);
  } catch (const StreamError& error) {
    throw place_.error(error.what(), pending_);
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

Block TextInput::head(const std::function<std::size_t(std::string_view)>& usable) {
  std::size_t length = 0;
  while (!ended_ && (length = usable(pending_)) == 0 && pending_.size() <= kMaxRecordBytes)
    read_more(pending_, std::min(pending_.size() * 4, kMaxRecordBytes + 1));
  if (length == 0) length = ended_ ? pending_.size() : cut_lines(pending_, SIZE_MAX, false);
  if (length == 0 && !ended_) throw place_.too_long();
  Block head{.text = pending_.substr(0, length), .place = place_, .code_page = code_page_};
  if (!head.text.empty() && !head.text.ends_with('\n')) head.text += '\n';
  if (code_page_ && source_->is_pipe()) code_page_->learn_from(head.text);
  head.load();
  return head;
}

void TextInput::skip_past(std::uint64_t count, char end) {
  std::string_view rest = pending_;
  for (; count != 0; --count) take_until(rest, end);
  const std::size_t bytes = pending_.size() - rest.size();
  place_.lines += count_lines(std::string_view(pending_).substr(0, bytes));
  pending_.erase(0, bytes);
  offset_ += bytes;
}

/// One at or before `offset`, found by looking back from there; nothing if that leads back to pending_.
std::optional<std::uint64_t> TextInput::record_start_near(std::uint64_t offset) const {
  std::optional<std::uint64_t> nearest_line;
  bool unquoted = true;
  std::string window;
  for (std::uint64_t end = offset; end > offset_ + kBlockBytes; end -= kBlockBytes) {
    window.clear();
    source_->append_from(end - kBlockBytes, kBlockBytes, window);
    const std::size_t first_line = window.find('\n') + 1;
    const std::uint64_t start = end - kBlockBytes + first_line;
    if (first_line != 0 && !nearest_line) nearest_line = start;
    if (window.find('"') != std::string::npos) {
      unquoted = false;
      if (first_line == 0) continue;
      if (const auto found = cutter_.find_start(std::string_view(window).substr(first_line)))
        return start + *found;
    }
    // No record is long enough to have opened a quote before these lines.
    if (unquoted && nearest_line && *nearest_line > start + kMaxRecordBytes) return nearest_line;
  }
  return std::nullopt;
}

void TextInput::keep_to(std::uint64_t begin, std::uint64_t end, RecordCutter cutter) {
  const bool may_seek = exact_offsets() && !carriage_returns_ && !ended_;
  fetches_later_ = may_seek && !cutter && source_->size() > offset_ + pending_.size();
  cutter_ = cutter ? std::move(cutter) : RecordCutter{cut_lines};
  begin_ = begin;
  end_ = fetches_later_ ? std::min(end, source_->size()) : end;
  if (!exact_offsets()) offset_ = 0;
  if (fetches_later_ && begin > offset_) {
    offset_ = begin;
    pending_.clear();
  }
  if (const auto start = may_seek && cutter_.find_start ? record_start_near(begin) : std::nullopt) {
    offset_ = *start;
    source_->seek(offset_);
    place_ = {place_.path, offset_, 0};
    pending_.clear();
  }
}

bool TextInput::cut_block(Block& block) {
  std::string& text = block.text;
  text = pending_;
  std::size_t length = 0;
  for (std::size_t size = kBlockBytes; length == 0; size = std::min(text.size() * 4, kMaxRecordBytes + 1)) {
    if (text.size() > kMaxRecordBytes && size <= text.size() && size != kBlockBytes)
      throw place_.too_long(cutter_.find_start ? "; is a quote left open?" : "");
    read_more(text, size);
    if (text.empty()) return false;
    length = ended_ ? text.size() : cutter_.cut(text, SIZE_MAX, false);
  }
  pending_.assign(text, length);
  text.resize(length);
  block.place = place_;
  block.ends_file = ended_;
  place_.lines += count_lines(text);
  return true;
}

/// The block began at `start`.
void TextInput::trim_to_range(Block& block, std::uint64_t start) const {
  std::string& text = block.text;
  const auto first_record_from = [&](std::uint64_t offset) -> std::size_t {
    if (offset <= start) return 0;
    const std::size_t length = offset < offset_ ? cutter_.cut(text, offset - start, true) : 0;
    return length < offset - start ? text.size() : length;
  };
  const std::size_t from = first_record_from(begin_);
  const std::size_t to = first_record_from(end_);
  block.ends_file = block.ends_file && to == text.size();
  block.place.lines += count_lines(std::string_view(text).substr(0, from));
  text.resize(to);
  text.erase(0, from);
}

bool TextInput::next(Block& block) {
  block.code_page = code_page_;
  block.recoded_lines = 0;
  while (offset_ < end_) {
    const std::uint64_t start = offset_;
    if (fetches_later_ && pending_.empty() && start != 0) {
      offset_ = block.lines_end = std::min(start + kBlockBytes, end_);
      block.place = {place_.path, start, 0};
      block.file = source_;
      return true;
    }
    if (!cut_block(block)) return false;
    if (fetches_later_) pending_.clear();
    // Where offsets are estimates, every rank that reads this far sees the same blocks at the same ones.
    offset_ = exact_offsets() ? start + block.text.size() : source_->position();
    if (!block.text.ends_with('\n') && block.ends_file) block.text += '\n';
    if (exact_offsets() ? offset_ <= begin_ : start < begin_) continue;
    if (exact_offsets()) trim_to_range(block, start);
    if (block.text.empty()) continue;
    if (code_page_ && source_->is_pipe()) code_page_->learn_from(block.text);
    return true;
  }
  return false;
}

Block TextInput::rest(std::size_t most_bytes) {
  Block all{.text = std::exchange(pending_, {}), .place = place_, .code_page = code_page_};
  read_more(all.text, most_bytes + 1);
  if (all.text.size() > most_bytes) {
    throw place_.error(fmt::format("the file is longer than the limit of {} MiB", most_bytes >> 20U));
  }
  if (code_page_) code_page_->learn_from(all.text);
  all.load();
  return all;
}

}  // namespace lyre::corpus
