#include "comm/routing.hpp"

#include <utility>

#include "lyre/error.hpp"

namespace lyre {

std::vector<WordId> slice_words(const WordPartition& partition, int slice) {
  std::vector<WordId> words;
  for (int owner = 0; owner < partition.ranks(); ++owner) {
    const std::vector<WordId>& owned = partition.words(owner, slice);
    words.insert(words.end(), owned.begin(), owned.end());
  }
  return words;
}

Routing make_routing(Communicator& world, const WordPartition& partition, int slice,
                     std::span<const WordId> local_words) {
  Routing routing;
  std::vector<Bytes> requests;
  std::size_t next = 0;
  for (int owner = 0; owner < world.size(); ++owner) {
    const std::vector<WordId>& owned = partition.words(owner, slice);
    RowIndices wanted;
    for (std::uint32_t row = 0; row < owned.size() && next < local_words.size(); ++row) {
      if (owned[row] != local_words[next]) continue;
      wanted.push_back(row);
      ++next;
    }
    routing.local_ranges.push_back({.first = next - wanted.size(), .last = next});
    requests.push_back(to_bytes<std::uint32_t>(wanted));
  }
  if (next != local_words.size()) throw Error("local words must belong to their slice, and keep its order");

  for (const Bytes& request : world.alltoall(std::move(requests))) {
    routing.served.push_back(from_bytes<std::uint32_t>(request));
  }
  return routing;
}

}  // namespace lyre
