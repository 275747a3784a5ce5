#include "corpus/detect/open_input.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "corpus/detect/json_layout.hpp"
#include "corpus/detect/source.hpp"
#include "corpus/io/archive.hpp"
#include "corpus/workbook/sheet.hpp"

namespace lyre::corpus {

OpenedInput open_input(std::unique_ptr<ByteSource> bytes, const CorpusOptions& options) {
  const std::filesystem::path path = bytes->path();
  const bool is_workbook = bytes->seekable() && begins_as_zip(bytes->peek(4));
  if (!is_workbook) {
    if (options.format == "xlsx" && !begins_as_zip(bytes->peek(4)))
      throw InputError(path.string() + ":1: this is no .xlsx workbook; see corpus.format");
    return {std::make_unique<TextInput>(std::move(bytes), options.encoding, options.as_release_1)};
  }
  try {
    SheetAsCsv sheet = open_sheet(path, options.sheet);
    return {std::make_unique<TextInput>(std::make_unique<ByteSource>(path, std::move(sheet.csv)), "UTF-8"),
            true, sheet.note};
  } catch (const StreamError& error) {
    throw InputError(fmt::format("{}: {}", path.string(), error.what()));
  }
}

Block head_of(TextInput& input, const CorpusOptions& options) {
  return input.head([&](std::string_view start) -> std::size_t {
    const std::size_t lines = start.rfind('\n') + 1;
    if (options.as_release_1) return lines;
    if (const std::optional<std::size_t> length = json_head_length(start, options)) return *length;
    // The rows of a table of counts are long.
    return count_lines(start) >= 8 || start.size() >= 16 * kBlockBytes ? lines : 0;
  });
}

Parser open_parser(TextInput& input, const Source& source) {
  const Block head = head_of(input, source.options);
  try {
    Parser parser = source.format->open(head.text, source);
    input.skip_past(parser.header_lines, parser.header_end);
    return parser;
  } catch (const ParseError& error) {
    throw head.error(error);
  }
}

void parse_block(Block& block, const Parser& parser, Sink& sink) {
  block.load();
  sink.tally.repaired_lines += block.recoded_lines;
  if (block.recoded_lines != 0 && std::ranges::count(sink.tally.encodings, block.encoding) == 0)
    sink.tally.encodings.push_back(block.encoding);
  try {
    parser.parse(block.text, sink);
    if (block.ends_file && parser.check_end) parser.check_end(block.text);
  } catch (const ParseError& error) {
    throw block.error(error);
  }
}

}  // namespace lyre::corpus
