#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <exception>
#include <mutex>
#include <optional>
#include <vector>

#include "comm/listener.hpp"
#include "schedule/row_server.hpp"

namespace lyre {

/// Keeps a rank's copies of rows in step with their owners, in the background, and serves its own. A *block*
/// is the rows that it uses of one owner's slice, numbered owner * slices + slice.
///
/// A block has one request in flight at a time. So a reply holds every change that was sent before it, and
/// lacks just those that are still here. Over all ranks, the owners' rows, the changes in flight and those
/// unsent add up to a recount.
class RowReconciler {
 public:
  /// The server outlives it. A wait for replies ends in an Error after `timeout` seconds without one.
  RowReconciler(Communicator& world, RowServer& server, int slices, std::optional<double> timeout);

  /// Asks for newer rows of a block.
  void pull(std::size_t block);
  /// Replaces `rows` if newer ones have come. They hold all of this rank's changes. If they are on their way,
  /// it waits for them no longer than `patience`.
  void refresh(std::size_t block, CountRows& rows, std::chrono::microseconds patience);
  /// Hands in what sampling made of the rows.
  void push(std::size_t block, CountRows changes, std::uint64_t draws);
  /// Returns once every request has been answered.
  void drain();

  /// The mean over the draws that have reached their owners since the last call: see SweepReport.
  double take_staleness();
  [[nodiscard]] double seconds_waited() const { return seconds_waited_; }

 private:
  struct Changes {
    std::uint64_t draws = 0;
    double clocks = 0;  ///< For each draw, the owner's clock when the rows behind it were read.
  };
  struct Block {
    std::optional<CountRows> unsent;
    std::optional<CountRows> newer;
    Changes unsent_changes;
    Changes sent_changes;
    double clock = 0;
    double newer_clock = 0;
    bool wants_rows = false;
    bool is_queued = false;
    bool is_in_flight = false;
  };

  // These three are called under the lock.
  void enqueue(std::size_t block);
  void send_requests();
  void accept(std::size_t block, RowMessage reply);
  void hear(int from, const Bytes& bytes);

  Communicator* world_;
  RowServer* server_;
  std::size_t slices_;
  std::optional<double> timeout_;
  double seconds_waited_ = 0;

  std::mutex mutex_;
  std::condition_variable answered_;
  std::vector<Block> blocks_;
  std::deque<std::size_t> queue_;  ///< Each block is in it at most once.
  std::size_t in_flight_ = 0;
  Changes missed_;  ///< The draws that have arrived, and how far the clocks ran meanwhile.
  std::exception_ptr failure_;
  Listener listener_;  ///< Last, since it calls on the rest.
};

}  // namespace lyre
