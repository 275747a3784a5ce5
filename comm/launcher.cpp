#include "comm/launcher.hpp"

#include <fmt/format.h>

#include <charconv>
#include <string_view>

#include "lyre/error.hpp"

namespace lyre {

Launch detect_launch(const Environment& environment) {
  const auto number = [&](const char* name) -> std::optional<int> {
    const char* const found = environment(name);
    const std::string_view text = found != nullptr ? found : "";
    int value = 0;
    if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc{}) return {};
    return value;
  };

  // mpirun's word comes first: inside an allocation, Slurm's variables describe mpirun's daemons.
  for (const char* const name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    if (const std::optional<int> ranks = number(name)) return {.needs_mpi = *ranks > 1, .ranks = ranks};
  }
  // Unlike SLURM_NTASKS, this is not set for the script of a batch job, only for what srun starts.
  const std::optional<int> tasks = number("SLURM_STEP_NUM_TASKS");
  if (number("PMIX_RANK") || number("PMI_RANK")) return {.needs_mpi = tasks != 1, .ranks = tasks};
  if (tasks > 1) {
    throw InputError(
        fmt::format("srun started {} tasks that cannot find each other: use `srun --mpi=pmix`", *tasks));
  }
  return {.needs_mpi = false, .ranks = 1};
}

}  // namespace lyre
