#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "comm/communicator.hpp"

namespace lyre {

/// The processors open to one rank. A core here is what the kernel schedules: a hardware thread.
struct Cores {
  /// Of the cores that it is bound to, each divided among the host's ranks that are bound to it.
  double bound = 1;
  /// Its even share of the cores that its launcher could have given the host's ranks.
  double unbound = 1;
  /// Its even share of a container's CPU quota.
  std::optional<double> quota;
  std::optional<int> omp_num_threads;
};

/// Collective.
Cores survey_cores(Communicator& world);

/// The tightest CPU quota, in cores, of the control groups that `membership` lists and their ancestors.
std::optional<double> cgroup_quota(const std::filesystem::path& membership = "/proc/self/cgroup",
                                   const std::filesystem::path& mount = "/sys/fs/cgroup");

/// Likewise their tightest limit on memory, in bytes.
std::optional<double> cgroup_memory_limit(const std::filesystem::path& membership = "/proc/self/cgroup",
                                          const std::filesystem::path& mount = "/sys/fs/cgroup");

int threads_for(const Cores& cores, std::optional<int> stated);

/// Empty unless threads crowd too few cores, or the launcher's binding leaves most cores idle.
std::string binding_warning(const Cores& cores, std::optional<int> stated);

}  // namespace lyre
