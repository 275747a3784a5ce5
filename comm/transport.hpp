#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace lyre {

struct Launch;

/// Messages between ranks. A message may be of any size, and the receiver need not know that in advance.
/// Any number may be in flight: those from one rank with one tag meet its receives in the order of both.
///
/// MPI moves nothing while its caller computes, so a thread here polls whenever messages are in flight and
/// nobody waits for them. The rest of the time it sleeps. Threads may send, receive and wait at once.
class Transport {
 public:
  static constexpr std::size_t kHeaderBytes = sizeof(std::uint64_t);
  /// Shorter messages are copied on the host: see mailbox.hpp.
  static constexpr std::size_t kMostEnclosedBytes = 3992;
  static constexpr int kAnyRank = -1;

  struct Message;
  /// Dropping a ticket is safe: the message keeps its buffer and still completes.
  using Ticket = std::shared_ptr<Message>;
  /// Makes room for a message once its length is known, and owns that room. Runs on any thread, under the
  /// transport's lock.
  using Storage = std::function<std::span<std::byte>(std::size_t bytes)>;

  /// Loads and starts MPI, unless the program already has.
  explicit Transport(const Launch& launch);
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  Transport(Transport&&) = delete;
  Transport& operator=(Transport&&) = delete;
  /// Waits for all that is in flight, but for receives from any rank that nothing has matched.
  ~Transport();

  [[nodiscard]] int rank() const;
  [[nodiscard]] int size() const;
  [[nodiscard]] std::string host() const;

  /// A label for one step of a collective; ranks that ask in the same order, from one thread, get the same
  /// one. Labels come round again, so a stream that outlives many steps takes a fixed tag.
  int next_tag();
  /// For messages that only their two ranks know of.
  static constexpr int kDirectTag = 0;
  /// next_tag() gives none below this.
  static constexpr int kFixedTags = 16;

  /// `owner` keeps the bytes alive until they have gone.
  Ticket send(std::span<const std::byte> bytes, std::shared_ptr<const void> owner, int to, int tag);
  /// `from` may be kAnyRank.
  Ticket receive(Storage storage, int from, int tag);
  /// Resizes `values` to the message, and shares it until that has arrived.
  template <typename T>
  Ticket receive_into(const std::shared_ptr<std::vector<T>>& values, int from, int tag) {
    return receive(
        [values](std::size_t bytes) {
          values->resize(bytes / sizeof(T));
          return std::as_writable_bytes(std::span(*values));
        },
        from, tag);
  }
  /// Whether a message of more than kMostEnclosedBytes may be sent from a GPU's memory, and received into it.
  [[nodiscard]] bool is_cuda_aware() const;
  /// MPI reaches a card from whichever thread polls, so the transport's own thread calls `select` first.
  void set_card_selector(std::function<void()> select);

  /// Of a receive that is done; kAnyRank if it was withdrawn.
  [[nodiscard]] static int sender(const Ticket& ticket);
  /// Ends a receive that no message has matched, and frees any thread that waits for it. Returns false if it
  /// is too late; then the message completes as usual.
  bool withdraw(const Ticket& ticket);

  /// Moves what can be moved, without blocking.
  bool done(const Ticket& ticket);
  /// Where a rank blocks. Throws Error, naming the peer, if nothing moves for the timeout. But nobody
  /// owes a message to a receive from any rank: a wait for that alone has no limit, and is no sign of life.
  void wait(std::span<const Ticket> tickets);
  void wait(const Ticket& ticket) { wait(std::span(&ticket, 1)); }
  /// The same until one is done, and returns the first such one's index. It naps and never spins, so a
  /// thread may sit here beside others that compute.
  std::size_t wait_any(std::span<const Ticket> tickets);
  /// Call before computing, with messages in flight.
  void continue_in_background();

  /// Zero waits for ever.
  void set_timeout(double seconds);
  /// By rank, to name a silent one.
  void set_hosts(std::vector<std::string> hosts);
  [[nodiscard]] std::uint64_t bytes_sent() const;
  /// By the calling thread.
  [[nodiscard]] double seconds_waited() const;
  /// Adds time that this thread spent waiting for another, which received for it.
  void count_wait(double seconds);

  /// Skips MPI_Finalize, which would wait for ranks that may be waiting for this one.
  void abandon();
  /// Ends every rank.
  void abort(int exit_status);

 private:
  class Engine;
  std::unique_ptr<Engine> engine_;
  int last_tag_ = kFixedTags;
};

}  // namespace lyre
