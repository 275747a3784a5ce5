#pragma once

#include "corpus/options.hpp"
#include "corpus/text/preparation.hpp"

namespace lyre::corpus {

/// Reads the lists that the options name. Input that is not text has no defaults: nothing is removed unless
/// asked. Unless the options state a language, the result's are open.
Preparation make_preparation(const CorpusOptions& options, bool is_text, std::vector<std::string>& notes);

/// The first key that is set though it works on text alone, or nothing.
std::string_view key_that_needs_text(const CorpusOptions& options);

}  // namespace lyre::corpus
