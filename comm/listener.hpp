#pragma once

#include <exception>
#include <functional>
#include <mutex>
#include <thread>

#include "comm/communicator.hpp"
#include "comm/transport.hpp"

namespace lyre {

/// A thread that hands over messages from any rank as they come, while the rest of the process computes.
/// One rank's messages keep their order. A job has one listener on each rank at a time.
class Listener {
 public:
  /// Both run on the thread. After `on_failure` nothing more is heard.
  Listener(Communicator& world, std::function<void(int from, Bytes message)> on_message,
           std::function<void(std::exception_ptr)> on_failure);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  Listener(Listener&&) = delete;
  Listener& operator=(Listener&&) = delete;
  /// The ranks must have agreed that nothing more is on its way.
  ~Listener();

  /// To another rank's listener, from any thread. It does not block, so the caller bounds what is in flight.
  static void post(Communicator& world, Bytes message, int to);

 private:
  void listen(const std::function<void(int, Bytes)>& on_message);

  Transport* transport_;
  std::mutex mutex_;
  Transport::Ticket awaited_;
  bool stopping_ = false;
  std::thread thread_;  ///< Last, since it reads the rest.
};

}  // namespace lyre
