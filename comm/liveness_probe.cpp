#include "comm/liveness_probe.hpp"

namespace lyre {
namespace {

constexpr char kWhoIsThere = '?';
constexpr char kHere = '!';

}  // namespace

void LivenessProbe::call() {
  int own = 0;
  int size = 0;
  MPI_Comm_rank(ranks_, &own);
  MPI_Comm_size(ranks_, &size);
  absent_.clear();
  for (int rank = 0; rank < size; ++rank) {
    if (rank == own) continue;
    absent_.push_back(rank);
    send(kWhoIsThere, rank);
  }
}

void LivenessProbe::listen() {
  int arrived = 0;
  MPI_Status status;
  while (MPI_Iprobe(MPI_ANY_SOURCE, tag_, ranks_, &arrived, &status) == MPI_SUCCESS && arrived != 0) {
    char word = 0;
    MPI_Recv(&word, 1, MPI_CHAR, status.MPI_SOURCE, tag_, ranks_, MPI_STATUS_IGNORE);
    if (word == kWhoIsThere) {
      send(kHere, status.MPI_SOURCE);
    } else {
      std::erase(absent_, status.MPI_SOURCE);
    }
  }
}

/// Never awaited: the other side may be gone.
void LivenessProbe::send(const char& word, int to) const {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Isend(&word, 1, MPI_CHAR, to, tag_, ranks_, &request);
  MPI_Request_free(&request);
}

}  // namespace lyre
