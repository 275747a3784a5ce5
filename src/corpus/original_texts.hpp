#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "core/narrow_vector.hpp"
#include "core/string_table.hpp"
#include "core/types.hpp"
#include "corpus/options.hpp"
#include "corpus/text/preparation.hpp"

namespace lyre {

/// A document as it was written, valid during a visit. It is never cut into parts.
struct OriginalText {
  std::string_view id;
  std::string_view text;  ///< With a line break between its columns.
  NarrowSpan words;       ///< Those that the vocabulary has.
};

/// Reads a corpus as stream_corpus_against does, in order. Returns false at once if it holds no text.
bool visit_original_texts(CorpusOptions options, const StringTable& vocabulary,
                          const Preparation& preparation, int threads,
                          const std::function<void(const OriginalText&)>& visit);

}  // namespace lyre
