#pragma once

#include <filesystem>
#include <memory>

#include "comm/communicator.hpp"
#include "corpus/corpus.hpp"
#include "corpus/spellings.hpp"
#include "models/registry.hpp"
#include "run/joined_text.hpp"

// All calls are collective, with agreed errors. A table with a row for each document is formatted on every
// thread of every rank, and left for the caller to commit.

namespace lyre {

/// From the first rank's lists of words.
void save_topic_table(Communicator& world, const std::filesystem::path& path, std::span<const double> totals,
                      const std::vector<std::vector<WordId>>& words, const Spellings& spellings);

/// A row that is not empty in `ready_rows` takes the place of one made from the state.
std::unique_ptr<JoinedText> write_document_topics(Communicator& world, const std::filesystem::path& path,
                                                  const Corpus& corpus, const ModelType& type,
                                                  const ChainState& state, const StringTable& ready_rows,
                                                  int threads);

/// Each document's id and its chosen metadata columns, in the same rows.
std::unique_ptr<JoinedText> write_document_metadata(Communicator& world, const std::filesystem::path& path,
                                                    const Corpus& corpus, int threads);

}  // namespace lyre
