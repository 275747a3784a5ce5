#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "cuda/cuda_kernel.hpp"
#include "cuda/tile.hpp"
#include "gpu/card.hpp"
#include "sampler/work.hpp"

namespace lyre::gpu {

/// Consecutive documents of one round, whose topic counts are made together.
struct Chunk {
  std::uint32_t round = 0;
  std::size_t first_document = 0;  ///< The others follow at intervals of Work::rounds.
  std::size_t documents = 0;
  std::uint64_t first_token = 0;  ///< Among those of the round.
  std::uint64_t tokens = 0;
  std::uint64_t pieces = 0;  ///< Room for the documents' counts.
  std::uint64_t items = 0;   ///< An upper bound.
  unsigned index_bits = 0;   ///< Enough for a place in the longest document.
  /// Whether only the budget parted this chunk from the one before. The two then see the same frozen rows,
  /// so that they draw what they would have drawn as one.
  bool continues = false;
};

/// Consecutive rows of one batch, which are on the card together.
struct Band {
  std::size_t batch = 0;
  std::size_t first_row = 0;
  std::size_t rows = 0;
  std::uint64_t units = 0;  ///< Room for the rows, whatever their counts become.
};

/// How a shard and its rows are fitted into a GPU's memory. See tile.hpp for the terms.
struct Plan {
  std::uint32_t topics = 0;
  std::uint64_t tokens = 0;
  EntryFormat entries;
  std::uint32_t steps = 1;
  std::uint32_t recounts = 1;  ///< How often in a sweep a document's counts are made, at least.
  std::uint32_t item_tokens = 0;
  std::uint32_t heavy_tokens = 0;  ///< A word with this many tokens in a tile is heavy.
  /// Blocks that keep their dense row in device memory; 0 when it fits in shared memory.
  std::uint32_t scratch_blocks = 0;

  bool tokens_resident = true;  ///< Or else chunks are streamed through two buffers.
  bool table_resident = false;  ///< Or else bands are brought for each call of Kernel::sample.
  std::vector<Chunk> chunks;    ///< None is without tokens.
  std::vector<Band> bands;      ///< In the order of the batches; none is without rows.
  std::uint64_t budget = 0;

  /// The largest of each size, over all chunks or bands.
  [[nodiscard]] Chunk largest_chunk() const;
  [[nodiscard]] Band largest_band() const;
  [[nodiscard]] std::uint64_t heavy_rows() const;
  /// Changes to the topic totals are spread over this many copies, so that atomics seldom collide.
  [[nodiscard]] std::uint32_t total_copies() const;
  /// Counts below this are added up on the card for a histogram; larger ones are listed.
  [[nodiscard]] std::uint32_t histogram_counts() const;
  /// The first band of this batch or a later one.
  [[nodiscard]] std::size_t first_band(std::size_t batch) const;
  /// Whether some batch has several bands.
  [[nodiscard]] bool cuts_batches() const;

  [[nodiscard]] std::uint64_t token_bytes() const;
  [[nodiscard]] std::uint64_t table_bytes() const;
  /// The most that the kernel will ever allocate on the card.
  [[nodiscard]] std::uint64_t bytes() const;
  [[nodiscard]] std::string description() const;
};

/// Keeps all on the card if it fits. Otherwise streams by document, by vocabulary or by both, in that order
/// of preference. Throws InputError when nothing fits.
Plan make_plan(const Work& work, const CudaOptions& options, const Card& card);

/// The bytes of a card that a rank may take.
std::uint64_t choose_budget(const CudaOptions& options, const Card& card);

/// Says that the budget is too small, and what to do.
std::string shortage_message(const CudaOptions& options, std::uint64_t budget, std::uint32_t topics,
                             std::uint64_t needed);

/// The most units that the row of a word with this many tokens can take.
std::uint64_t row_capacity(std::uint64_t frequency, std::uint32_t topics);

/// The most pieces that the counts of a document with this many tokens can take.
std::uint64_t document_capacity(std::uint64_t tokens, const Plan& plan);

}  // namespace lyre::gpu
