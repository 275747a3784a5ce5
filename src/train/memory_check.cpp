#include "train/memory_check.hpp"

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "gpu/survey.hpp"
#include "lyre/error.hpp"
#include "models/registry.hpp"
#include "placement/cores.hpp"
#include "placement/placement.hpp"

namespace lyre {
namespace {

/// How far a forecast of memory may be out.
constexpr double kMemoryError = 0.15;

}  // namespace

double memory_share(const Communicator& world) {
  const double host =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  double share = std::min(host, cgroup_memory_limit().value_or(host)) / world.local_size();
  rlimit address_space{};
  if (getrlimit(RLIMIT_AS, &address_space) == 0)
    share = std::min(share, static_cast<double>(address_space.rlim_cur));
  return share;
}

std::string spoken_bytes(double bytes) {
  return bytes < 1e9 ? fmt::format("{:.1f} MB", bytes / 1e6) : fmt::format("{:.1f} GB", bytes / 1e9);
}

Forecast forecast_job(const CorpusProfile& corpus, const ModelOptions& model, const TrainOptions& options,
                      const JobShape& job) {
  Forecast forecast = model_type(model.type).forecast(corpus, model, options, job);
  forecast.memory_bytes = std::max(forecast.memory_bytes, loading_bytes(corpus, job.ranks));
  return forecast;
}

std::string refuse_what_cannot_fit(Communicator& world, const CorpusProfile& corpus,
                                   const ModelOptions& model, const TrainOptions& options) {
  const JobShape job{.ranks = world.size(),
                     .threads = choose_threads(world, options.threads),
                     .on_gpu = options.device != DeviceChoice::kCpu && !survey_gpus().gpus.empty()};
  const double needed = forecast_job(corpus, model, options, job).memory_bytes;
  const double allowed = options.memory ? static_cast<double>(*options.memory) : memory_share(world);
  const std::string shortage =
      fmt::format("a rank needs about {} of memory, and {} {}", spoken_bytes(needed),
                  options.memory ? "train.memory allows" : "may use", spoken_bytes(allowed));
  world.agree([&] {
    if (needed * (options.memory ? 1 : 1 - kMemoryError) <= allowed) return;
    throw InputError(
        fmt::format("the run cannot fit: {}. `lyre plan --ranks N` shows what more hosts or another "
                    "schedule would need, and train.memory sets the limit",
                    shortage));
  });
  return !options.memory && needed * (1 + kMemoryError) > allowed ? "the run may not fit: " + shortage : "";
}

}  // namespace lyre
