// Stands in for Open MPI's library, and loads it at the first call. So a wheel works in one process where
// there is no MPI, and under mpirun uses the library that belongs to it. With another MPI this file is empty,
// and that one is linked as usual.

// The real library must never bind to the stand-ins.
#define OMPI_DECLSPEC __attribute__((visibility("hidden")))
#include <dlfcn.h>
#include <mpi.h>

#include <array>
#include <utility>

#include "lyre/error.hpp"

// These releases share one binary interface.
#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION >= 3 && OMPI_MAJOR_VERSION <= 5

// Open MPI's constants are the addresses of objects such as these.
struct ompi_predefined_communicator_t {};
struct ompi_predefined_datatype_t {};
struct ompi_predefined_request_t {};
ompi_predefined_communicator_t ompi_mpi_comm_world, ompi_mpi_comm_null;
ompi_predefined_datatype_t ompi_mpi_byte, ompi_mpi_char, ompi_mpi_uint64_t;
ompi_predefined_request_t ompi_request_null;

namespace {

void* open_mpi_symbol(const char* name) {
  // Its plug-ins expect its symbols to be global.
  static void* const library = dlopen("libmpi.so.40", RTLD_NOW | RTLD_GLOBAL);
  void* const symbol = library != nullptr ? dlsym(library, name) : nullptr;
  if (symbol != nullptr) return symbol;
  throw lyre::InputError(
      "several ranks were started, and this build of Lyre needs Open MPI 3, 4 or 5 for that, but cannot load "
      "libmpi.so.40: add its folder to LD_LIBRARY_PATH, or build Lyre from source with the MPI in use");
}

template <typename T>
T for_open_mpi(T argument) {
  return argument;
}

MPI_Comm for_open_mpi(MPI_Comm ranks) {
  return ranks == MPI_COMM_WORLD ? static_cast<MPI_Comm>(open_mpi_symbol("ompi_mpi_comm_world")) : ranks;
}

MPI_Datatype for_open_mpi(MPI_Datatype type) {
  static const std::array<std::pair<MPI_Datatype, void*>, 3> kTypes{
      {{MPI_BYTE, open_mpi_symbol("ompi_mpi_byte")},
       {MPI_CHAR, open_mpi_symbol("ompi_mpi_char")},
       {MPI_UINT64_T, open_mpi_symbol("ompi_mpi_uint64_t")}}};
  for (const auto& [stand_in, real] : kTypes) {
    if (type == stand_in) return static_cast<MPI_Datatype>(real);
  }
  return type;
}

}  // namespace

#define LYRE_FORWARD(name, ...)                                                       \
  static const auto real = reinterpret_cast<decltype(&name)>(open_mpi_symbol(#name)); \
  return [](auto... arguments) { return real(for_open_mpi(arguments)...); }(__VA_ARGS__)

// A call that comm gains and this lacks fails to link.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
int MPI_Initialized(int* flag) { LYRE_FORWARD(MPI_Initialized, flag); }
int MPI_Finalized(int* flag) { LYRE_FORWARD(MPI_Finalized, flag); }
int MPI_Query_thread(int* level) { LYRE_FORWARD(MPI_Query_thread, level); }
int MPI_Init_thread(int* argc, char*** argv, int required, int* provided) {
  LYRE_FORWARD(MPI_Init_thread, argc, argv, required, provided);
}
int MPI_Finalize() { LYRE_FORWARD(MPI_Finalize); }
int MPI_Abort(MPI_Comm ranks, int status) { LYRE_FORWARD(MPI_Abort, ranks, status); }
int MPI_Get_processor_name(char* name, int* length) { LYRE_FORWARD(MPI_Get_processor_name, name, length); }
int MPI_Comm_dup(MPI_Comm ranks, MPI_Comm* copy) { LYRE_FORWARD(MPI_Comm_dup, ranks, copy); }
int MPI_Comm_free(MPI_Comm* ranks) { LYRE_FORWARD(MPI_Comm_free, ranks); }
int MPI_Comm_rank(MPI_Comm ranks, int* rank) { LYRE_FORWARD(MPI_Comm_rank, ranks, rank); }
int MPI_Comm_size(MPI_Comm ranks, int* size) { LYRE_FORWARD(MPI_Comm_size, ranks, size); }
int MPI_Isend(const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm ranks,
              MPI_Request* request) {
  LYRE_FORWARD(MPI_Isend, data, count, type, to, tag, ranks, request);
}
int MPI_Irecv(void* data, int count, MPI_Datatype type, int from, int tag, MPI_Comm ranks,
              MPI_Request* request) {
  LYRE_FORWARD(MPI_Irecv, data, count, type, from, tag, ranks, request);
}
int MPI_Recv(void* data, int count, MPI_Datatype type, int from, int tag, MPI_Comm ranks,
             MPI_Status* status) {
  LYRE_FORWARD(MPI_Recv, data, count, type, from, tag, ranks, status);
}
int MPI_Iprobe(int from, int tag, MPI_Comm ranks, int* flag, MPI_Status* status) {
  LYRE_FORWARD(MPI_Iprobe, from, tag, ranks, flag, status);
}
int MPI_Test(MPI_Request* request, int* flag, MPI_Status* status) {
  LYRE_FORWARD(MPI_Test, request, flag, status);
}
int MPI_Request_free(MPI_Request* request) { LYRE_FORWARD(MPI_Request_free, request); }
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

#endif
