#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

namespace lyre {

using WordId = std::uint32_t;
using DocumentId = std::uint64_t;  ///< A document's place in the whole corpus, from 0.
using Topic = std::uint16_t;
using Count = std::int32_t;  ///< One cell of a count table, or a change to one.

/// Tokens in each topic over the whole corpus: n_k.
using TopicTotals = std::vector<std::int64_t>;

/// A topic for each token of a shard, in the shard's order.
using Assignments = std::vector<Topic>;

/// One value of Topic is left over, for kernels to mark an empty slot with.
inline constexpr std::uint32_t kMaxTopics = std::numeric_limits<Topic>::max();

/// The most tokens in one document, and of one word in the corpus: then no Count can overflow.
inline constexpr std::uint64_t kMaxCount = std::numeric_limits<Count>::max();

}  // namespace lyre
