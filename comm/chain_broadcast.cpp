#include "comm/chain_broadcast.hpp"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "comm/transport.hpp"

namespace lyre {
namespace {

constexpr std::size_t kChainPieceBytes = 256U << 10U;

/// One rank's place in the chain of one owner.
struct Link {
  int tag = 0;
  int from = 0;
  std::optional<int> to;
};

Link link_in_chain(int owner, int rank, int ranks, const std::vector<int>& members) {
  Link link{.from = owner, .to = {}};
  bool is_past = rank == owner;
  for (int step = 1; step < ranks && !link.to; ++step) {
    const int next = (owner + step) % ranks;
    if (!std::ranges::binary_search(members, next)) continue;
    if (is_past) {
      link.to = next;
    } else if (next == rank) {
      is_past = true;
    } else {
      link.from = next;
    }
  }
  return link;
}

/// Sends the message's length and then its pieces, each after receiving it unless this rank `has_it`.
void pass_on(Transport& transport, const Link& link, const std::shared_ptr<Bytes>& message, bool has_it) {
  const auto pass = [&](std::span<std::byte> piece, const std::shared_ptr<const void>& owner) {
    if (!has_it) {
      const Transport::Ticket ticket =
          transport.receive([piece, owner](std::size_t) { return piece; }, link.from, link.tag);
      transport.wait_any({&ticket, 1});
    }
    if (link.to) transport.send(piece, owner, *link.to, link.tag);
  };
  const auto length = std::make_shared<std::uint64_t>(message->size());
  pass(std::as_writable_bytes(std::span(length.get(), 1)), length);
  message->resize(*length);
  for (std::size_t first = 0; first < *length; first += kChainPieceBytes) {
    pass(std::span(*message).subspan(first, std::min<std::size_t>(kChainPieceBytes, *length - first)),
         message);
  }
  transport.continue_in_background();
}

}  // namespace

std::future<std::vector<Bytes>> chain_broadcast(Communicator& world, Bytes message,
                                                std::vector<int> members) {
  const int rank = world.rank();
  const int ranks = world.size();
  if (ranks == 1)
    return std::async(std::launch::deferred,
                      [message = std::move(message)] { return std::vector<Bytes>(1, message); });
  Transport& transport = world.transport();
  std::vector<Link> links;
  for (int owner = 0; owner < ranks; ++owner) {
    links.push_back(link_in_chain(owner, rank, ranks, members));
    links.back().tag = transport.next_tag();
  }
  const auto own = std::make_shared<Bytes>(std::move(message));
  pass_on(transport, links[rank], own, true);
  if (!std::ranges::binary_search(members, rank))
    return std::async(std::launch::deferred, [] { return std::vector<Bytes>(); });

  return std::async(std::launch::async, [&transport, links = std::move(links), own, rank, ranks] {
    std::vector<Bytes> messages(ranks);
    messages[rank] = *own;
    // Nearest owners first, as their messages arrive.
    for (int step = 1; step < ranks; ++step) {
      const int owner = (rank + ranks - step) % ranks;
      const auto arriving = std::make_shared<Bytes>();
      pass_on(transport, links[owner], arriving, false);
      messages[owner] = *arriving;
    }
    return messages;
  });
}

}  // namespace lyre
