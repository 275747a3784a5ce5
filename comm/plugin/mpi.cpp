// The one file that calls MPI. It becomes liblyre_mpi.so.

#include <mpi.h>

#include <type_traits>

#include "comm/mpi_calls.hpp"

// Open MPI and MPICH share this extension, and other libraries lack it.
extern "C" __attribute__((weak)) int MPIX_Query_cuda_support();  // NOLINT(readability-*)

namespace {

using lyre::MpiCalls;
using Handle = MpiCalls::Handle;

static_assert(MPI_MAX_PROCESSOR_NAME <= MpiCalls::kLongestHostName);

/// Open MPI's handles are pointers, and MPICH's are integers.
template <typename To, typename From>
To convert(From handle) {
  if constexpr (std::is_pointer_v<To> || std::is_pointer_v<From>) {
    return reinterpret_cast<To>(handle);
  } else {
    return static_cast<To>(handle);
  }
}

bool has_ended() {
  int ended = 0;
  MPI_Finalized(&ended);
  return ended != 0;
}

MpiCalls::Start start() {
  if (has_ended()) return MpiCalls::Start::kHasEnded;
  int running = 0;
  MPI_Initialized(&running);
  int level = MPI_THREAD_SINGLE;
  if (running != 0) {
    MPI_Query_thread(&level);
  } else {
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &level);
  }
  if (level < MPI_THREAD_SERIALIZED) return MpiCalls::Start::kLacksThreads;
  return running != 0 ? MpiCalls::Start::kWasRunning : MpiCalls::Start::kStartedNow;
}

int host(char* name) {
  int length = 0;
  MPI_Get_processor_name(name, &length);
  return length;
}

MpiCalls::Group join() {
  MPI_Comm ranks = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &ranks);
  MpiCalls::Group group{.ranks = convert<Handle>(ranks), .rank = 0, .size = 0};
  MPI_Comm_rank(ranks, &group.rank);
  MPI_Comm_size(ranks, &group.size);
  return group;
}

void leave(Handle handle) {
  MPI_Comm ranks = convert<MPI_Comm>(handle);
  MPI_Comm_free(&ranks);
}

Handle send(Handle ranks, const void* data, int bytes, int to, int tag) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Isend(data, bytes, MPI_BYTE, to, tag, convert<MPI_Comm>(ranks), &request);
  return convert<Handle>(request);
}

Handle receive(Handle ranks, void* data, int bytes, int from, int tag) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(data, bytes, MPI_BYTE, from == MpiCalls::kAnySource ? MPI_ANY_SOURCE : from, tag,
            convert<MPI_Comm>(ranks), &request);
  return convert<Handle>(request);
}

bool test(Handle handle, int* sender) {
  MPI_Request request = convert<MPI_Request>(handle);
  MPI_Status status;
  int finished = 0;
  MPI_Test(&request, &finished, &status);
  if (finished != 0 && sender != nullptr) *sender = status.MPI_SOURCE;
  return finished != 0;
}

void detach(Handle handle) {
  MPI_Request request = convert<MPI_Request>(handle);
  MPI_Request_free(&request);
}

void cancel(Handle handle) {
  MPI_Request request = convert<MPI_Request>(handle);
  MPI_Cancel(&request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

bool is_cuda_aware() { return MPIX_Query_cuda_support != nullptr && MPIX_Query_cuda_support() == 1; }

#ifdef OPEN_MPI
constexpr bool kIsOpenMpi = true;
#else
constexpr bool kIsOpenMpi = false;
#endif

}  // namespace

extern "C" __attribute__((visibility("default")))
const MpiCalls lyre_mpi_calls_1{.is_open_mpi = kIsOpenMpi,
                                .start = start,
                                .has_ended = has_ended,
                                .end = [] { MPI_Finalize(); },
                                .abort = [](int exit_status) { MPI_Abort(MPI_COMM_WORLD, exit_status); },
                                .host = host,
                                .join = join,
                                .leave = leave,
                                .send = send,
                                .receive = receive,
                                .test = test,
                                .detach = detach,
                                .cancel = cancel,
                                .is_cuda_aware = is_cuda_aware};
