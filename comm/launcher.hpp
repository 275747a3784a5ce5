#pragma once

#include <functional>
#include <optional>

namespace lyre {

/// Looks up an environment variable; null when it is unset.
using Environment = std::function<const char*(const char*)>;

/// What mpirun or srun has told a process of its job.
struct Launch {
  bool needs_mpi = false;
  std::optional<int> ranks;  ///< Not every launcher says.
};

/// Throws InputError under an srun that starts several tasks and gives them no way to find each other.
Launch detect_launch(const Environment& environment);

}  // namespace lyre
