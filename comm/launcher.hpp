#pragma once

#include <functional>
#include <optional>
#include <string_view>

namespace lyre {

/// Looks up an environment variable; null when it is unset.
using Environment = std::function<const char*(const char*)>;

/// What mpirun or srun has told a process of its job.
struct Launch {
  bool needs_mpi = false;
  std::optional<int> ranks;  ///< Not every launcher says.
  int rank = 0;
  bool by_pmi_port = false;  ///< As MPICH's Hydra can. Open MPI never joins such a job.
};

/// Ends each message about ranks that cannot be joined.
inline constexpr std::string_view kHowToRunAlone = "To run this process by itself, set LYRE_ALONE=1";

/// Throws InputError under an srun that starts several tasks and gives them no way to find each other.
Launch detect_launch(const Environment& environment);
Launch detect_launch();

/// Whether this process is the one to do what a job does once, which needs no MPI. Of the tasks that cannot
/// find each other the first is, and the rest throw as above.
bool is_first_rank(const Environment& environment);
bool is_first_rank();

}  // namespace lyre
