#pragma once

#include "comm/launcher.hpp"
#include "comm/mpi_calls.hpp"

namespace lyre {

struct JoinedJob {
  MpiCalls::Group group;
  bool started_mpi;  ///< Then it is ours to end.
};

/// Starts MPI unless the program has, and waits for the other ranks. Throws InputError if this MPI cannot
/// join what the launcher started, since each process would then run the whole job into one folder.
JoinedJob join_job(const MpiCalls& mpi, const Launch& launch);

}  // namespace lyre
