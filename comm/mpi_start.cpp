#include "comm/mpi_start.hpp"

#include <fmt/format.h>

#include <chrono>
#include <cstdio>
#include <future>

#include "lyre/error.hpp"

namespace lyre {
namespace {

constexpr std::chrono::seconds kLongStart{10};

JoinedJob start_and_join(const MpiCalls& mpi) {
  const MpiCalls::Start start = mpi.start();
  if (start == MpiCalls::Start::kHasEnded) {
    throw Error("this process has left its MPI job and cannot join it again");
  }
  if (start == MpiCalls::Start::kLacksThreads) throw Error("MPI must offer MPI_THREAD_SERIALIZED or better");
  return {.group = mpi.join(), .started_mpi = start == MpiCalls::Start::kStartedNow};
}

/// In the shell of `srun -n2 --pty` the other ranks never come, and MPI waits for them in silence.
void explain_a_long_start(std::future<void> joined) {
  if (joined.wait_for(kLongStart) == std::future_status::ready) return;
  const std::string note = fmt::format("lyre: still waiting for the job's other ranks after {} s. {}\n",
                                       kLongStart.count(), kHowToRunAlone);
  std::fputs(note.c_str(), stderr);
}

}  // namespace

JoinedJob join_job(const MpiCalls& mpi, const Launch& launch) {
  if (launch.by_pmi_port && mpi.is_open_mpi) {
    throw InputError(
        fmt::format("the launcher set PMI_PORT, as MPICH's does, but Lyre was built with Open MPI, whose "
                    "ranks cannot find each other that way: use Open MPI's mpirun, or build Lyre with the "
                    "MPI in use. {}",
                    kHowToRunAlone));
  }
  std::future<void> watch;
  std::promise<void> joined;  // Its end, which comes first, ends the watch.
  if (launch.rank == 0) watch = std::async(std::launch::async, explain_a_long_start, joined.get_future());

  const JoinedJob job = start_and_join(mpi);
  if (job.group.size == 1 && launch.ranks > 1) {
    throw InputError(
        fmt::format("{} ranks were started but cannot find each other: use `srun --mpi=pmix`, or the mpirun "
                    "of the MPI that Lyre was built with. {}",
                    *launch.ranks, kHowToRunAlone));
  }
  return job;
}

}  // namespace lyre
