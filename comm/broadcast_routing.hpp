#pragma once

#include <cstdint>
#include <future>
#include <utility>
#include <vector>

#include "comm/chain_broadcast.hpp"
#include "comm/sync_local_with_global.hpp"
#include "core/stopwatch.hpp"

namespace lyre {

/// The paper's routing for a pull: a row that all the pulling ranks need is broadcast, and the rest go
/// straight to each.
struct BroadcastRouting {
  std::vector<int> members;  ///< The ranks that pull any rows.
  RowIndices common;         ///< Of this rank's own rows, those that all the others among them need.
  Routing direct;            ///< The rest.
  /// Where each local row lies among the direct ones, followed by each other owner's common ones.
  RowIndices places;
};

/// Collective.
BroadcastRouting make_broadcast_routing(Communicator& world, const Routing& routing);

template <typename Rows>
class PendingBroadcast {
 public:
  PendingBroadcast(Communicator& world, const BroadcastRouting& routing, const Rows& owned)
      : world_(&world), routing_(&routing), direct_(sync_local_with_global(world, routing.direct, owned)) {
    const Rows common = Format::select(owned, routing.common);
    const RowRange all{.first = 0, .last = common.rows()};
    const Bytes shape = Format::shape(common, all);
    const std::span<const std::byte> units = std::as_bytes(Format::units(common, all));
    Bytes message = to_bytes<std::uint64_t>({{shape.size()}});
    message.insert(message.end(), shape.begin(), shape.end());
    message.insert(message.end(), units.begin(), units.end());
    common_ = chain_broadcast(world, std::move(message), routing.members);
  }

  /// Returns when every part has arrived.
  void wait() {
    direct_.wait();
    if (!common_.valid()) return;
    const double seconds = seconds_for([&] { messages_ = common_.get(); });
    if (world_->size() > 1) world_->transport().count_wait(seconds);
  }

  Rows take() && {
    wait();
    std::vector<Rows> parts = std::move(direct_).take_parts();
    for (int owner = 0; std::cmp_less(owner, messages_.size()); ++owner) {
      if (owner == world_->rank()) continue;
      const std::span<const std::byte> message = messages_[owner];
      const std::uint64_t shape_bytes = from_bytes<std::uint64_t>(message.first(sizeof shape_bytes)).front();
      const std::span<const std::byte> body = message.subspan(sizeof shape_bytes);
      parts.push_back(Format::assemble(to_bytes(body.first(shape_bytes)),
                                       from_bytes<typename Format::Unit>(body.subspan(shape_bytes))));
    }
    return Format::select(Format::join(std::move(parts)), routing_->places);
  }

 private:
  using Format = RowFormat<Rows>;

  Communicator* world_;
  const BroadcastRouting* routing_;
  PendingRows<Rows> direct_;
  std::future<std::vector<Bytes>> common_;
  std::vector<Bytes> messages_;
};

/// As the other sync_local_with_global, with the same result. The routing outlives it.
template <typename Rows>
[[nodiscard]] PendingBroadcast<Rows> sync_local_with_global(Communicator& world,
                                                            const BroadcastRouting& routing,
                                                            const Rows& owned) {
  return {world, routing, owned};
}

}  // namespace lyre
