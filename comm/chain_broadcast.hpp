#pragma once

#include <cstddef>
#include <future>
#include <span>
#include <vector>

#include "comm/communicator.hpp"

namespace lyre {

/// Sends each rank's message down a chain of the `members`, which are in rising order: to the first after it
/// round the ring, which passes it to the next, and so on. Pieces of 256 KiB move on as they come, from a
/// thread. A member's result has every rank's message, by rank; any other's is empty. Collective.
///
/// Steps: one for each member.
/// Bytes sent by a rank: its own message once, and by a member nearly all that it receives. Sending straight
/// to each member moves as many bytes in all, but all of one message's copies leave by its owner's link.
std::future<std::vector<Bytes>> chain_broadcast(Communicator& world, Bytes message, std::vector<int> members);

}  // namespace lyre
