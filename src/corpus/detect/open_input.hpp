#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "corpus/formats/parser.hpp"
#include "corpus/io/text_input.hpp"
#include "corpus/options.hpp"

namespace lyre::corpus {

struct OpenedInput {
  std::unique_ptr<TextInput> text;
  bool is_workbook = false;  ///< Then the text is one of its sheets, as CSV.
  std::string note{};
};

OpenedInput open_input(std::unique_ptr<ByteSource> bytes, const CorpusOptions& options);

/// Enough of a file's start to show its format, its header and some whole records.
Block head_of(TextInput& input, const CorpusOptions& options);

/// Reads the header of one of the source's files, and leaves `input` after it.
Parser open_parser(TextInput& input, const Source& source);

/// Gives a block's records to the sink. Bad input is an InputError.
void parse_block(Block& block, const Parser& parser, Sink& sink);

}  // namespace lyre::corpus
