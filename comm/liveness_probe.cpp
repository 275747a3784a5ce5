#include "comm/liveness_probe.hpp"

namespace lyre {

void LivenessProbe::call() {
  absent_.clear();
  for (int rank = 0; rank < size_; ++rank) {
    if (rank == rank_) continue;
    absent_.push_back(rank);
    mailbox_.signal(Mailbox::Signal::kWhoIsThere, rank);
  }
}

void LivenessProbe::listen() {
  for (const int rank : mailbox_.take_signals(Mailbox::Signal::kWhoIsThere)) {
    mailbox_.signal(Mailbox::Signal::kHere, rank);
  }
  for (const int rank : mailbox_.take_signals(Mailbox::Signal::kHere)) std::erase(absent_, rank);
}

}  // namespace lyre
