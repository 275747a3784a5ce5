#include "comm/broadcast_routing.hpp"

#include <algorithm>
#include <iterator>
#include <optional>

namespace lyre {
namespace {

RowIndices rows_in_common(const Routing& routing, const std::vector<int>& members, int owner) {
  std::optional<RowIndices> common;
  for (const int member : members) {
    if (member == owner) continue;
    RowIndices shared;
    std::ranges::set_intersection(common.value_or(routing.served[member]), routing.served[member],
                                  std::back_inserter(shared));
    common = std::move(shared);
  }
  return common.value_or(RowIndices());
}

}  // namespace

BroadcastRouting make_broadcast_routing(Communicator& world, const Routing& routing) {
  BroadcastRouting result;
  std::vector<std::uint64_t> local_rows(world.size());
  local_rows[world.rank()] = routing.local_ranges.back().last;
  world.allreduce(local_rows);
  for (int rank = 0; rank < world.size(); ++rank) {
    if (local_rows[rank] > 0) result.members.push_back(rank);
  }
  result.common = rows_in_common(routing, result.members, world.rank());

  // Each rank learns, for each row that it pulls, whether that will come by broadcast.
  std::vector<Bytes> flags(world.size());
  for (int rank = 0; rank < world.size(); ++rank) {
    RowIndices& direct = result.direct.served.emplace_back();
    for (const std::uint32_t row : routing.served[rank]) {
      const bool is_common = rank != world.rank() && std::ranges::binary_search(result.common, row);
      flags[rank].push_back(std::byte{is_common});
      if (!is_common) direct.push_back(row);
    }
  }
  flags = world.alltoall(std::move(flags));

  std::uint32_t next_common = 0;
  for (const Bytes& of_owner : flags) next_common += std::ranges::count(of_owner, std::byte{0});
  std::uint32_t next_direct = 0;
  for (const Bytes& of_owner : flags) {
    const std::uint32_t first = next_direct;
    for (const std::byte flag : of_owner)
      result.places.push_back(flag == std::byte{0} ? next_direct++ : next_common++);
    result.direct.local_ranges.push_back({.first = first, .last = next_direct});
  }
  return result;
}

}  // namespace lyre
