#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "core/owned_rows.hpp"
#include "core/priors.hpp"
#include "core/shard.hpp"
#include "store/section_file.hpp"
#include "store/topic_tables.hpp"

namespace lyre {

/// What a model has made of one rank's documents. It needs no kernel, and outlives the trainer.
class DocumentState {
 public:
  DocumentState() = default;
  DocumentState(const DocumentState&) = delete;
  DocumentState& operator=(const DocumentState&) = delete;
  DocumentState(DocumentState&&) = delete;
  DocumentState& operator=(DocumentState&&) = delete;
  virtual ~DocumentState() = default;

  /// This rank's part of a checkpoint. The table is empty unless ModelType::checkpoints_table.
  virtual void write_part(SectionWriter& file, const Shard& shard, const OwnedTable& table,
                          int threads) const = 0;
  /// Fills in a document's tokens in each topic.
  virtual void count_tokens(const Shard& shard, std::size_t document, std::span<float> tokens) const = 0;
  /// The same as a row of doc-topics.tsv. Threads may call it at once, each with a table of its own.
  virtual void append_row(DocumentTopicTable& table, std::string& text, std::string_view id,
                          const Shard& shard, std::size_t document) const = 0;
};

/// All that a chain needs to go on from the end of an iteration.
struct ChainState {
  std::uint64_t iteration = 0;
  double train_seconds = 0;
  Priors priors;  ///< As stated or learned, never as eased by a warm-up.
  std::shared_ptr<const DocumentState> documents;
};

}  // namespace lyre
