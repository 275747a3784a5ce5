#include "corpus/io/block.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "corpus/io/byte_source.hpp"
#include "corpus/io/encoding.hpp"
#include "corpus/limits.hpp"

namespace lyre::corpus {
namespace {

void fetch_lines(const ByteSource& file, std::uint64_t end, Place& place, std::string& text) {
  constexpr std::size_t kBeyond = 2048;
  // The line that holds the byte before the range belongs to an earlier one.
  const std::uint64_t from = place.bytes_passed - 1;
  const std::size_t last = end - 1 - from;
  text.clear();
  file.append_from(from, last + kBeyond, text);
  const std::size_t before = text.find('\n');
  if (before >= last) return text.clear();
  place.bytes_passed += before;

  const std::size_t last_line = text.rfind('\n', last - 1) + 1;
  std::size_t stop = text.find('\n', last);
  while (stop == std::string::npos) {
    const std::size_t size = text.size();
    const std::size_t so_far = size - last_line;
    if (so_far > kMaxRecordBytes) throw Place{place.path, from + last_line}.too_long();
    file.append_from(from + size, std::min(so_far + kBeyond, kMaxRecordBytes + 1 - so_far), text);
    if (text.size() == size) {
      if (so_far == 0) break;
      text += '\n';
    }
    stop = text.find('\n', size);
  }
  text.resize(std::min(stop, text.size() - 1) + 1);
  text.erase(0, before + 1);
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

InputError Place::too_long(std::string_view advice) const {
  return error(
      fmt::format("this line or row is longer than the limit of {} MiB{}", kMaxRecordBytes >> 20U, advice));
}

void Block::load() {
  if (file) fetch_lines(*std::exchange(file, nullptr), lines_end, place, text);
  const std::shared_ptr<CodePage> page = std::exchange(code_page, nullptr);
  if (!page) return;
  try {
    recoded_lines = page->decode(text);
  } catch (const ParseError& fault) {
    throw error(fault);
  }
  if (recoded_lines != 0) encoding = page->name();
}

InputError Block::error(const ParseError& error) const {
  const bool inside = std::less_equal<>()(text.data(), error.where()) &&
                      std::less_equal<>()(error.where(), text.data() + text.size());
  return place.error(error.what(),
                     std::string_view(text).substr(0, inside ? error.where() - text.data() : 0));
}

}  // namespace lyre::corpus
