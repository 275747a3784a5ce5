#include "corpus/shard/repeated_ids.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <string_view>
#include <utility>
#include <vector>

#include "core/parallel.hpp"
#include "corpus/io/scan.hpp"

namespace lyre::corpus {

void note_repeated_ids(Communicator& world, Corpus& corpus, int threads) {
  // Equal ids meet in one thread of one rank, as hashes.
  const StringTable& ids = corpus.document_ids;
  const std::hash<std::string_view> hash_of;
  std::vector<std::vector<std::uint64_t>> for_rank(world.size());
  for (std::size_t at = 0; at < ids.size(); ++at) {
    const std::uint64_t hash = hash_of(ids[at]);
    for_rank[hash % for_rank.size()].push_back(hash);
  }
  std::vector<Bytes> outgoing;
  outgoing.reserve(for_rank.size());
  for (auto& hashes : for_rank) outgoing.push_back(to_bytes<std::uint64_t>(std::exchange(hashes, {})));
  std::vector<std::vector<std::uint64_t>> parts(std::max(threads, 1));
  for (Bytes& message : world.alltoall(std::move(outgoing))) {
    for (const std::uint64_t hash : from_bytes<std::uint64_t>(std::exchange(message, {})))
      parts[(hash >> 32U) % parts.size()].push_back(hash);
  }
  std::vector<std::uint64_t> repeats(parts.size());
  parallel_for(threads, parts.size(), [&](std::size_t part, int /*thread*/) {
    std::ranges::sort(parts[part]);
    repeats[part] = std::ranges::unique(parts[part]).size();
  });
  const std::uint64_t repeated = world.allreduced(std::reduce(repeats.begin(), repeats.end()));
  if (repeated == 0) return;
  corpus.notes.push_back(fmt::format(
      "Warning: the ids are not unique; an earlier one is repeated by {}. Each keeps its own row, but tables "
      "cannot be joined by id (corpus.id_column)",
      counted(repeated, "document")));
}

}  // namespace lyre::corpus
