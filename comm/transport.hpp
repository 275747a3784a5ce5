#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace lyre {

/// Messages between ranks, and all that Lyre asks of MPI. A message is its length and then its bytes in
/// pieces of 1 MiB, so it may be of any size and the receiver need not know that in advance.
///
/// MPI moves nothing while its caller computes, so a thread here polls whenever messages are in flight and
/// nobody waits for them. The rest of the time it sleeps.
class Transport {
 public:
  static constexpr std::size_t kHeaderBytes = sizeof(std::uint64_t);

  struct Message;
  /// Dropping a ticket is safe: the message keeps its buffer and still completes.
  using Ticket = std::shared_ptr<Message>;
  /// Makes room for a message once its length is known, and owns that room. Runs on either thread.
  using Storage = std::function<std::span<std::byte>(std::size_t bytes)>;

  /// Starts MPI, unless the program already has. `ranks` is how many the launcher promised.
  explicit Transport(std::optional<int> ranks);
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  Transport(Transport&&) = delete;
  Transport& operator=(Transport&&) = delete;
  ~Transport();

  [[nodiscard]] int rank() const;
  [[nodiscard]] int size() const;
  [[nodiscard]] static std::string host();

  /// A label for one step of a collective; ranks that ask in the same order get the same one. Between two
  /// ranks, one message with a given tag may be awaited at a time.
  int next_tag();
  /// For messages that only their two ranks know of.
  static constexpr int kDirectTag = 0;

  /// `owner` keeps the bytes alive until they have gone.
  Ticket send(std::span<const std::byte> bytes, std::shared_ptr<const void> owner, int to, int tag);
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
  /// The one place where a rank blocks. Throws Error, naming the peer, if nothing moves for the timeout.
  void wait(std::span<const Ticket> tickets);
  void wait(const Ticket& ticket) { wait(std::span(&ticket, 1)); }
  /// Call before computing, with messages in flight.
  void continue_in_background();

  /// Zero waits for ever.
  void set_timeout(double seconds);
  /// By rank, to name a silent one.
  void set_hosts(std::vector<std::string> hosts);
  [[nodiscard]] std::uint64_t bytes_sent() const;
  [[nodiscard]] double seconds_waited() const;

  /// Skips MPI_Finalize, which would wait for ranks that may be waiting for this one.
  void abandon();
  static void abort(int exit_status);

 private:
  class Engine;
  std::unique_ptr<Engine> engine_;
  int last_tag_ = kDirectTag;
};

}  // namespace lyre
