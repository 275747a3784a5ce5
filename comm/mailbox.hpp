#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "comm/mpi_calls.hpp"
#include "comm/transport.hpp"

namespace lyre {

/// A message from its posting to its end. Only the mailbox changes it.
struct Transport::Message {
  int peer = 0;  ///< Of a receive from any rank, the sender once there is one.
  int tag = 0;
  std::vector<std::byte> envelope;
  std::shared_ptr<const void> owner;
  Storage storage;  ///< Set for a receive.
  std::vector<MpiCalls::Handle> requests;
  std::size_t finished_requests = 0;
  bool done = false;
};

/// Puts messages on the wire, and matches those that come with their receives. It never blocks, and is for
/// one thread at a time.
///
/// A message begins with an envelope: 8 bytes for its length and tag, and then its body if that is small.
/// A larger body follows under its own tag in pieces of 1 MiB, straight into the receiver's storage. All
/// envelopes share one MPI tag and one standing receive, so they come in the order in which they were sent.
class Mailbox {
 public:
  using Ticket = Transport::Ticket;

  /// MPI guarantees tags up to 32767, and the envelopes take that one.
  static constexpr int kLargestTag = 32766;
  /// Empty messages that no receive awaits.
  enum class Signal : std::uint16_t { kWhoIsThere = kLargestTag + 2, kHere };

  Mailbox(const MpiCalls& mpi, MpiCalls::Group group);
  Mailbox(const Mailbox&) = delete;
  Mailbox& operator=(const Mailbox&) = delete;
  Mailbox(Mailbox&&) = delete;
  Mailbox& operator=(Mailbox&&) = delete;
  ~Mailbox() = default;

  Ticket send(std::span<const std::byte> bytes, std::shared_ptr<const void> owner, int to, int tag);
  Ticket receive(Transport::Storage storage, int from, int tag);
  bool withdraw(const Ticket& ticket);
  /// Returns whether any message moved.
  bool poll();
  [[nodiscard]] bool idle() const { return moving_.empty() && unmatched_.empty(); }
  [[nodiscard]] std::vector<Ticket> unfinished() const;
  /// Ends the standing receive, as MPI demands before its own end.
  void close();

  /// Never awaited: the other side may be gone.
  void signal(Signal signal, int to) const;
  /// The ranks from which `signal` has come since the last call.
  std::vector<int> take_signals(Signal signal);

 private:
  /// Within what Open MPI sends through shared memory without asking the receiver first.
  static constexpr std::size_t kEnvelopeBytes = Transport::kHeaderBytes + Transport::kMostEnclosedBytes;

  struct Arrival {
    int sender;
    std::vector<std::byte> envelope;
  };

  void await_envelope();
  bool sort_arrival(int sender);
  void open_envelope(Transport::Message& message) const;
  bool advance(Transport::Message& message) const;

  const MpiCalls& mpi_;
  MpiCalls::Group group_;
  std::array<std::byte, kEnvelopeBytes> inbox_{};
  MpiCalls::Handle standing_receive_ = 0;
  // Both by tag, and then oldest first.
  std::multimap<int, Ticket> unmatched_;
  std::multimap<int, Arrival> early_;
  /// Sends, and receives in the order of their matching.
  std::vector<Ticket> moving_;
};

}  // namespace lyre
