#pragma once

#include <mpi.h>

#include <vector>

namespace lyre {

/// Finds who is to blame for a silence. The rank that one waits for may itself be waiting for another, so a
/// rank that runs out of patience calls all the others, and those that are only waiting answer.
class LivenessProbe {
 public:
  LivenessProbe(MPI_Comm ranks, int tag) : ranks_(ranks), tag_(tag) {}

  void call();
  /// Answers the calls that have come, and notes the answers.
  void listen();
  /// Those that have not answered the last call, rising.
  [[nodiscard]] const std::vector<int>& absent() const { return absent_; }

 private:
  void send(const char& word, int to) const;

  MPI_Comm ranks_;
  int tag_;
  std::vector<int> absent_;
};

}  // namespace lyre
