#pragma once

#include <cstdint>
#include <span>

#include "comm/communicator.hpp"
#include "core/shard.hpp"
#include "models/lda/count_summary.hpp"

namespace lyre {

/// Whether there are enough tokens and documents for each topic. `lengths` are the whole corpus's.
bool clustering_pays(const CountBins& lengths, std::uint32_t topics);
/// Whether clustering would keep a GPU waiting for long: it takes about as long as 200 iterations there.
bool gpu_outruns_clustering(const CountBins& lengths);

/// Improves the starting topics.
///
/// Gibbs sampling moves a document a token at a time, against the pull of its other tokens. So whole
/// documents are moved first, by spherical k-means from the topics that they have, and each then shares out
/// its tokens among the clusters that it is most like. Collective, and the same on any number of ranks and
/// threads.
void cluster_documents(Communicator& world, const Shard& shard, const CountBins& lengths,
                       std::span<const std::uint64_t> frequencies, std::uint32_t topics, std::uint64_t seed,
                       int threads, std::span<Topic> assignments);

}  // namespace lyre
