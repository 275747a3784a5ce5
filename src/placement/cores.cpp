#include "placement/cores.hpp"

#include <fmt/format.h>
#include <omp.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <map>
#include <set>
#include <string_view>
#include <vector>

namespace lyre {
namespace {

/// Empty if the process cannot be asked.
std::vector<int> affinity_of(pid_t process) {
  std::array<cpu_set_t, 8> mask{};  // One set stops at 1,024 cores.
  std::vector<int> cores;
  if (sched_getaffinity(process, sizeof(mask), mask.data()) != 0) return cores;
  for (int core = 0; core < static_cast<int>(mask.size()) * CPU_SETSIZE; ++core) {
    if (CPU_ISSET_S(core, sizeof(mask), mask.data())) cores.push_back(core);
  }
  return cores;
}

std::vector<int> own_cores() {
  // With OMP_PROC_BIND or OMP_PLACES, OpenMP has already narrowed this thread's mask to its first place.
  std::set<int> cores;
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> in_place(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, in_place.data());
    cores.insert(in_place.begin(), in_place.end());
  }
  return cores.empty() ? affinity_of(0) : std::vector<int>(cores.begin(), cores.end());
}

std::optional<int> omp_num_threads() {
  const char* const found = std::getenv("OMP_NUM_THREADS");
  const std::string_view text = found != nullptr ? found : "";
  int threads = 0;
  std::from_chars(text.data(), text.data() + text.size(), threads);
  return threads > 0 ? std::optional(threads) : std::nullopt;
}

/// "No limit" is written `max` in version 2 of control groups and -1 in version 1.
std::optional<double> quota_in(const std::filesystem::path& group) {
  double quota = 0;
  double period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? std::optional(quota / period) : std::nullopt;
}

int whole_cores(double share, std::optional<double> quota) {
  constexpr double kRoundingError = 1e-6;
  return std::max(1, static_cast<int>(std::min(share, quota.value_or(share)) + kRoundingError));
}

std::optional<double> memory_limit_in(const std::filesystem::path& group) {
  double bytes = 0;
  if (!(std::ifstream(group / "memory.max") >> bytes))
    std::ifstream(group / "memory.limit_in_bytes") >> bytes;
  return bytes > 0 ? std::optional(bytes) : std::nullopt;
}

std::optional<double> tightest_limit(const std::filesystem::path& membership,
                                     const std::filesystem::path& mount, std::string_view controller,
                                     std::optional<double> (*limit_in)(const std::filesystem::path&)) {
  std::optional<double> tightest;
  std::ifstream groups(membership);
  // Lines read "ID:CONTROLLERS:/PATH". Version 2 names no controllers.
  for (std::string line; std::getline(groups, line);) {
    const std::size_t first = line.find(':');
    const std::size_t second = line.find(':', first + 1);
    if (second == std::string::npos) continue;
    const std::string controllers = line.substr(first + 1, second - first - 1);
    if (!controllers.empty() &&
        fmt::format(",{},", controllers).find(fmt::format(",{},", controller)) == std::string::npos)
      continue;
    std::filesystem::path group = std::filesystem::path(line.substr(second + 1)).relative_path();
    for (bool at_top = false; !at_top; group = group.parent_path()) {
      at_top = group.empty();
      const std::optional<double> limit = limit_in(mount / controllers / group);
      if (limit && (!tightest || *limit < *tightest)) tightest = limit;
    }
  }
  return tightest;
}

}  // namespace

std::optional<double> cgroup_quota(const std::filesystem::path& membership,
                                   const std::filesystem::path& mount) {
  return tightest_limit(membership, mount, "cpu", quota_in);
}

std::optional<double> cgroup_memory_limit(const std::filesystem::path& membership,
                                          const std::filesystem::path& mount) {
  return tightest_limit(membership, mount, "memory", memory_limit_in);
}

Cores survey_cores(Communicator& world) {
  const std::vector<int> own = own_cores();
  const std::vector<Bytes> masks = world.allgather(to_bytes<int>(own));
  std::map<int, int> ranks_on_core;
  for (const int rank : world.local_ranks()) {
    for (const int core : from_bytes<int>(masks[rank])) ++ranks_on_core[core];
  }

  Cores cores{.bound = 0, .unbound = 0, .quota = cgroup_quota(), .omp_num_threads = omp_num_threads()};
  for (const int core : own) cores.bound += 1.0 / ranks_on_core[core];
  if (cores.quota) *cores.quota /= world.local_size();
  // Only mpirun binds without being asked to. Its own mask is what the ranks could have had.
  const bool under_mpirun = std::getenv("OMPI_COMM_WORLD_SIZE") != nullptr;
  const std::size_t offered = under_mpirun ? affinity_of(getppid()).size() : 0;
  cores.unbound = std::max(cores.bound, static_cast<double>(offered) / world.local_size());
  return cores;
}

int threads_for(const Cores& cores, std::optional<int> stated) {
  return stated.value_or(cores.omp_num_threads.value_or(whole_cores(cores.bound, cores.quota)));
}

std::string binding_warning(const Cores& cores, std::optional<int> stated) {
  const int threads = threads_for(cores, stated);
  const int bound = whole_cores(cores.bound, cores.quota);
  const int unbound = whole_cores(cores.unbound, cores.quota);
  const std::string has = fmt::format("{} core{}", bound, bound == 1 ? "" : "s");
  if (threads > bound && unbound > bound) {
    return fmt::format("{} threads are bound to {}: give mpirun `--bind-to none` or `--map-by slot:PE={}`",
                       threads, has, threads);
  }
  if (threads > bound) {
    return fmt::format("{} threads share {}: lower train.threads, or ask for more (srun --cpus-per-task={})",
                       threads, has, threads);
  }
  if (!stated && !cores.omp_num_threads && unbound >= 2 * bound) {
    return fmt::format("bound to {} where {} are free: give mpirun `--bind-to none` to use them", has,
                       unbound);
  }
  return {};
}

}  // namespace lyre
