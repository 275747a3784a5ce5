#pragma once

#include <cstdint>

namespace lyre {

/// All that Lyre asks of MPI. These calls live in a plug-in, liblyre_mpi.so, which is loaded when a launcher
/// starts several ranks. So one process runs where there is no MPI, and a job uses its site's library.
/// Only plain values cross, and no exception. One thread may call at a time.
struct MpiCalls {
  /// Wide enough for a communicator or a request of any MPI.
  using Handle = std::uintptr_t;
  static constexpr int kAnySource = -1;
  static constexpr int kLongestHostName = 1024;

  enum class Start : std::uint8_t { kStartedNow, kWasRunning, kHasEnded, kLacksThreads };
  struct Group {
    Handle ranks;
    int rank;
    int size;
  };

  bool is_open_mpi;
  Start (*start)();
  bool (*has_ended)();
  void (*end)();
  void (*abort)(int exit_status);
  /// Writes up to kLongestHostName characters, and returns how many.
  int (*host)(char* name);

  /// All the ranks, in a communicator that keeps our tags apart from those of a program that embeds Lyre.
  Group (*join)();
  void (*leave)(Handle ranks);

  Handle (*send)(Handle ranks, const void* data, int bytes, int to, int tag);
  Handle (*receive)(Handle ranks, void* data, int bytes, int from, int tag);
  /// Whether the request has finished, which frees it. Then a receive's `sender` is set, unless it is null.
  bool (*test)(Handle request, int* sender);
  /// Frees a send, which goes on unwatched.
  void (*detach)(Handle request);
  /// Ends and frees a receive.
  void (*cancel)(Handle request);

  /// Whether the library, once started, says that it can send from a GPU's memory and receive into it.
  bool (*is_cuda_aware)();
};

/// The plug-in's one symbol. Its number rises whenever MpiCalls changes.
inline constexpr const char* kMpiCallsSymbol = "lyre_mpi_calls_1";

/// Loads the plug-in on the first call. Throws InputError if it or its MPI cannot be loaded.
const MpiCalls& load_mpi();

}  // namespace lyre
