#pragma once

#include <cstdint>
#include <span>

#include "comm/communicator.hpp"
#include "core/shard.hpp"
#include "models/lda/count_summary.hpp"

namespace lyre {

/// Whether most tokens are in short documents, and enough for each topic. `lengths` are the whole corpus's.
bool clustering_pays(const CountBins& lengths, std::uint32_t topics);

/// Improves the short documents' starting topics, where that pays.
///
/// A short document seldom has an anchor that says much, and Gibbs sampling moves it a token at a time,
/// against the pull of its other tokens. So whole documents are moved first, each to the topic under which
/// its words are likeliest without it: a mixture of unigrams, fitted like k-means. A pass takes a fraction
/// of an iteration's time. Collective, and the same on any number of ranks and threads.
void cluster_short_documents(Communicator& world, const Shard& shard,
                             std::span<const std::uint64_t> frequencies, std::uint32_t topics,
                             std::uint64_t seed, int threads, std::span<Topic> assignments);

}  // namespace lyre
