#include "comm/launcher.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cstdlib>

#include "lyre/error.hpp"

namespace lyre {
namespace {

const char* own_environment(const char* name) { return std::getenv(name); }

/// Tasks that cannot find each other are several ranks without MPI.
Launch read_launch(const Environment& environment) {
  const auto text_of = [&](const char* name) -> std::string_view {
    const char* const found = environment(name);
    return found != nullptr ? found : "";
  };
  const auto number = [&](const char* name) -> std::optional<int> {
    const std::string_view text = text_of(name);
    int value = 0;
    if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc{}) return {};
    return value;
  };
  const auto launch_of = [&](std::optional<int> ranks, const char* rank) {
    return Launch{.needs_mpi = ranks != 1, .ranks = ranks, .rank = number(rank).value_or(0)};
  };

  if (!text_of("LYRE_ALONE").empty() && number("LYRE_ALONE") != 0) return {.ranks = 1};
  // mpirun's word comes first: inside an allocation, Slurm's variables describe mpirun's daemons.
  if (const auto ranks = number("OMPI_COMM_WORLD_SIZE")) return launch_of(ranks, "OMPI_COMM_WORLD_RANK");
  if (const auto ranks = number("PMI_SIZE")) return launch_of(ranks, "PMI_RANK");
  if (!text_of("PMI_PORT").empty()) {
    return {.needs_mpi = true, .ranks = {}, .rank = number("PMI_ID").value_or(0), .by_pmi_port = true};
  }
  // Unlike SLURM_NTASKS, this is not set for the script of a batch job, only for what srun starts.
  const std::optional<int> tasks = number("SLURM_STEP_NUM_TASKS");
  for (const char* const rank : {"PMIX_RANK", "PMI_RANK"}) {
    if (number(rank)) return launch_of(tasks, rank);
  }
  return {.ranks = tasks.value_or(1), .rank = tasks > 1 ? number("SLURM_PROCID").value_or(0) : 0};
}

}  // namespace

Launch detect_launch(const Environment& environment) {
  const Launch launch = read_launch(environment);
  if (!launch.needs_mpi && launch.ranks > 1) {
    throw InputError(
        fmt::format("srun started {} tasks that cannot find each other: use `srun --mpi=pmix`. {}",
                    *launch.ranks, kHowToRunAlone));
  }
  return launch;
}

bool is_first_rank(const Environment& environment) {
  return read_launch(environment).rank == 0 || !detect_launch(environment).needs_mpi;
}

Launch detect_launch() { return detect_launch(own_environment); }
bool is_first_rank() { return is_first_rank(own_environment); }

}  // namespace lyre
