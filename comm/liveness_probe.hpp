#pragma once

#include <vector>

#include "comm/mailbox.hpp"

namespace lyre {

/// Finds who is to blame for a silence. The rank that one waits for may itself be waiting for another, so a
/// rank that runs out of patience calls all the others, and those that are only waiting answer.
class LivenessProbe {
 public:
  LivenessProbe(Mailbox& mailbox, int rank, int size) : mailbox_(mailbox), rank_(rank), size_(size) {}

  void call();
  /// Answers the calls that have come, and notes the answers.
  void listen();
  /// Those that have not answered the last call, rising.
  [[nodiscard]] const std::vector<int>& absent() const { return absent_; }

 private:
  Mailbox& mailbox_;
  int rank_;
  int size_;
  std::vector<int> absent_;
};

}  // namespace lyre
