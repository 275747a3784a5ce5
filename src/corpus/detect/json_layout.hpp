#pragma once

#include <optional>
#include <string_view>

#include "corpus/options.hpp"

namespace lyre::corpus {

/// A list of documents that is the bulk of a file's only object, as web services give them.
struct WrappedList {
  std::string_view key;
  std::string_view items;  ///< From after the opening bracket.
};

std::optional<WrappedList> find_wrapped_list(std::string_view head, const CorpusOptions& options);

/// If the first bytes of a file are JSON that is not known to have a record on each line: how many of them
/// end with a whole document, or 0 if more are needed.
std::optional<std::size_t> json_head_length(std::string_view start, const CorpusOptions& options);

/// "json", "jsonl", or nothing. With `named`, the file's name says that it is one of them.
std::string_view json_format_of(std::string_view head, bool named, const CorpusOptions& options);

}  // namespace lyre::corpus
