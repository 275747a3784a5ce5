#include "comm/mailbox.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "lyre/error.hpp"

namespace lyre {
namespace {

constexpr std::size_t kPieceBytes = std::size_t{1} << 20U;
constexpr int kEnvelopeTag = Mailbox::kLargestTag + 1;
/// So that a flood cannot keep a poll from returning.
constexpr int kMostArrivalsInAPoll = 256;

struct Header {
  std::uint64_t length : 48;
  std::uint64_t tag : 16;
};
static_assert(sizeof(Header) == Transport::kHeaderBytes);

Header header_of(std::span<const std::byte> envelope) {
  Header header{};
  std::memcpy(&header, envelope.data(), sizeof(header));
  return header;
}

/// Calls post(offset, bytes) for each piece of a body.
template <typename Post>
void for_each_piece(std::size_t length, Post post) {
  for (std::size_t offset = 0; offset < length; offset += kPieceBytes) {
    post(offset, static_cast<int>(std::min(kPieceBytes, length - offset)));
  }
}

/// The oldest entry with this tag that is wanted, or else the map's end.
template <typename Map, typename Wanted>
auto oldest_with_tag(Map& entries, int tag, Wanted wanted) {
  const auto [first, last] = entries.equal_range(tag);
  const auto found = std::find_if(first, last, [&](const auto& entry) { return wanted(entry.second); });
  return found == last ? entries.end() : found;
}

bool accepts_sender(int from, int sender) { return from == Transport::kAnyRank || from == sender; }

}  // namespace

Mailbox::Mailbox(const MpiCalls& mpi, MpiCalls::Group group) : mpi_(mpi), group_(group) { await_envelope(); }

Mailbox::Ticket Mailbox::send(std::span<const std::byte> bytes, std::shared_ptr<const void> owner, int to,
                              int tag) {
  const Header header{.length = bytes.size(), .tag = static_cast<std::uint16_t>(tag)};
  const std::size_t enclosed = sizeof(header) + bytes.size() <= kEnvelopeBytes ? bytes.size() : 0;
  Ticket message = std::make_shared<Transport::Message>();
  message->peer = to;
  std::vector<std::byte>& envelope = message->envelope;
  envelope.resize(sizeof(header) + enclosed);
  std::memcpy(envelope.data(), &header, sizeof(header));
  std::ranges::copy(bytes.first(enclosed), envelope.begin() + sizeof(header));
  message->owner = std::move(owner);

  message->requests.push_back(
      mpi_.send(group_.ranks, envelope.data(), static_cast<int>(envelope.size()), to, kEnvelopeTag));
  for_each_piece(bytes.size() - enclosed, [&](std::size_t offset, int piece) {
    message->requests.push_back(mpi_.send(group_.ranks, &bytes[offset], piece, to, tag));
  });
  return moving_.emplace_back(std::move(message));
}

Mailbox::Ticket Mailbox::receive(Transport::Storage storage, int from, int tag) {
  Ticket message = std::make_shared<Transport::Message>();
  message->peer = from;
  message->tag = tag;
  message->storage = std::move(storage);

  const auto early = oldest_with_tag(
      early_, tag, [&](const Arrival& arrival) { return accepts_sender(from, arrival.sender); });
  if (early == early_.end()) return unmatched_.emplace(tag, std::move(message))->second;
  message->peer = early->second.sender;
  message->envelope = std::move(early->second.envelope);
  early_.erase(early);
  return moving_.emplace_back(std::move(message));
}

bool Mailbox::withdraw(const Ticket& ticket) {
  const auto found =
      oldest_with_tag(unmatched_, ticket->tag, [&](const Ticket& other) { return other == ticket; });
  if (found == unmatched_.end()) return false;
  ticket->peer = Transport::kAnyRank;
  ticket->storage = nullptr;
  ticket->done = true;
  unmatched_.erase(found);
  return true;
}

bool Mailbox::poll() {
  bool moved = false;
  int sender = 0;
  for (int arrivals = 0; arrivals < kMostArrivalsInAPoll && mpi_.test(standing_receive_, &sender);
       ++arrivals) {
    moved = sort_arrival(sender) || moved;
    await_envelope();
  }
  for (const Ticket& message : moving_) moved = advance(*message) || moved;
  std::erase_if(moving_, [](const Ticket& message) { return message->done; });
  return moved;
}

std::vector<Mailbox::Ticket> Mailbox::unfinished() const {
  std::vector<Ticket> tickets = moving_;
  for (const auto& [tag, ticket] : unmatched_) {
    if (ticket->peer != Transport::kAnyRank) tickets.push_back(ticket);
  }
  return tickets;
}

// NOLINTNEXTLINE(readability-make-member-function-const): the state is MPI's
void Mailbox::close() { mpi_.cancel(standing_receive_); }

void Mailbox::signal(Signal signal, int to) const {
  static constexpr Header kWhoIsThere{.length = 0, .tag = static_cast<std::uint16_t>(Signal::kWhoIsThere)};
  static constexpr Header kHere{.length = 0, .tag = static_cast<std::uint16_t>(Signal::kHere)};
  const Header* const header = signal == Signal::kHere ? &kHere : &kWhoIsThere;
  mpi_.detach(mpi_.send(group_.ranks, header, sizeof(Header), to, kEnvelopeTag));
}

std::vector<int> Mailbox::take_signals(Signal signal) {
  const auto [first, last] = early_.equal_range(static_cast<int>(signal));
  std::vector<int> senders;
  for (auto entry = first; entry != last; ++entry) senders.push_back(entry->second.sender);
  early_.erase(first, last);
  return senders;
}

void Mailbox::await_envelope() {
  standing_receive_ =
      mpi_.receive(group_.ranks, inbox_.data(), kEnvelopeBytes, MpiCalls::kAnySource, kEnvelopeTag);
}

/// Returns whether a receive was waiting for the envelope in the inbox.
bool Mailbox::sort_arrival(int sender) {
  const Header header = header_of(inbox_);
  const int tag = header.tag;
  const std::size_t whole = sizeof(header) + header.length;
  std::vector<std::byte> envelope(inbox_.begin(),
                                  inbox_.begin() + (whole <= kEnvelopeBytes ? whole : sizeof(header)));

  const auto waiting = oldest_with_tag(
      unmatched_, tag, [&](const Ticket& ticket) { return accepts_sender(ticket->peer, sender); });
  if (waiting == unmatched_.end()) {
    early_.emplace(tag, Arrival{.sender = sender, .envelope = std::move(envelope)});
    return false;
  }
  Transport::Message& message = *moving_.emplace_back(std::move(waiting->second));
  unmatched_.erase(waiting);
  message.peer = sender;
  message.envelope = std::move(envelope);
  return true;
}

void Mailbox::open_envelope(Transport::Message& message) const {
  const std::vector<std::byte> envelope = std::exchange(message.envelope, {});
  const std::size_t length = header_of(envelope).length;
  const std::span<std::byte> room = message.storage(length);
  if (room.size() != length) {
    throw Error(fmt::format("rank {} sent {} bytes where rank {} expected {}", message.peer, length,
                            group_.rank, room.size()));
  }
  const std::span<const std::byte> enclosed = std::span(envelope).subspan(sizeof(Header));
  std::ranges::copy(enclosed, room.begin());
  for_each_piece(length - enclosed.size(), [&](std::size_t offset, int bytes) {
    message.requests.push_back(mpi_.receive(group_.ranks, &room[offset], bytes, message.peer, message.tag));
  });
}

/// Pieces finish in order, so only the first unfinished one is tested: a poll costs the same for any size.
bool Mailbox::advance(Transport::Message& message) const {
  const bool just_matched = message.storage && !message.envelope.empty();
  if (just_matched) open_envelope(message);
  const std::size_t before = message.finished_requests;
  for (; message.finished_requests < message.requests.size(); ++message.finished_requests) {
    if (!mpi_.test(message.requests[message.finished_requests], nullptr)) {
      return just_matched || message.finished_requests != before;
    }
  }
  message.owner.reset();
  message.storage = nullptr;
  message.done = true;
  return true;
}

}  // namespace lyre
