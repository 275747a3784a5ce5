#include "placement/placement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "cpu/cpu_em_kernel.hpp"
#include "cpu/cpu_kernel.hpp"
#include "cuda/cuda_em_kernel.hpp"
#include "cuda/cuda_kernel.hpp"
#include "lyre/error.hpp"
#include "placement/cores.hpp"

namespace lyre {
namespace {

std::vector<std::string> gather_lines(Communicator& world, const std::string& line) {
  std::vector<std::string> lines;
  for (const Bytes& bytes : world.allgather(to_bytes<char>(line))) {
    const std::vector<char> text = from_bytes<char>(bytes);
    lines.emplace_back(text.begin(), text.end());
  }
  return lines;
}

/// Such as "0-2, 5".
std::string rank_ranges(const std::vector<std::size_t>& ranks) {
  std::string text;
  for (std::size_t first = 0, last = 0; first < ranks.size(); first = ++last) {
    while (last + 1 < ranks.size() && ranks[last + 1] == ranks[last] + 1) ++last;
    text += fmt::format("{}{}", first == 0 ? "" : ", ", ranks[first]);
    if (last > first) text += fmt::format("-{}", ranks[last]);
  }
  return text;
}

struct GpuChoice {
  std::optional<int> device;
  int ranks_on_device = 1;
  std::string why_none;
};

/// A host's ranks take the GPUs that they can see in turn. Collective.
GpuChoice choose_gpu(Communicator& world, DeviceChoice wanted) {
  GpuChoice choice;
  std::string card;
  world.agree([&] {
    if (wanted == DeviceChoice::kCpu) return;
    const GpuSurvey survey = survey_gpus();
    if (survey.gpus.empty()) {
      choice.why_none = survey.why_none;
      if (wanted == DeviceChoice::kAuto) return;
      throw InputError(fmt::format("train.device is cuda, but {} no usable GPU: {}",
                                   world.size() == 1 ? "there is" : fmt::format("rank {} has", world.rank()),
                                   survey.why_none));
    }
    choice.device = survey.for_rank(world.local_rank()).device;
    card = survey.for_rank(world.local_rank()).uuid;
  });
  const std::vector<std::string> cards = gather_lines(world, card);
  choice.ranks_on_device = static_cast<int>(
      std::ranges::count_if(world.local_ranks(), [&](int rank) { return cards[rank] == card; }));
  return choice;
}

/// on_gpu(CudaOptions) and on_cpu(threads) each make the kernel.
template <typename AnyKernel, typename OnGpu, typename OnCpu>
Placed<AnyKernel> place(Communicator& world, const TrainOptions& options, OnGpu on_gpu, OnCpu on_cpu,
                        const std::string& gpu_warning) {
  const Cores cores = survey_cores(world);
  const int threads = threads_for(cores, options.threads);
  GpuChoice gpu = choose_gpu(world, options.device);

  Placed<AnyKernel> placed;
  world.agree([&] {
    if (gpu.device) {
      try {
        placed.kernel = on_gpu(CudaOptions{.device = *gpu.device,
                                           .memory_budget = options.device_memory.value_or(0),
                                           .ranks_on_device = gpu.ranks_on_device,
                                           .lone_rank = world.size() == 1,
                                           .host_threads = threads,
                                           .frequencies = {}});
        return;
      } catch (const InputError& error) {
        if (options.device == DeviceChoice::kCuda) throw;
        gpu.device.reset();
        gpu.why_none = error.what();
      }
    }
    placed.kernel = on_cpu(threads);
  });

  std::string note = placed.kernel->description();
  if (!gpu.why_none.empty()) note += fmt::format(" (no GPU: {})", gpu.why_none);
  const std::string warning = gpu.device ? gpu_warning : binding_warning(cores, options.threads);
  placed.placement = {.threads = static_cast<int>(world.allreduced<std::int64_t>(threads, Reduction::kMax)),
                      .uses_gpu = world.allreduced<std::int64_t>(gpu.device ? 1 : 0) > 0,
                      .notes = group_by_rank(gather_lines(world, note)),
                      .warnings = group_by_rank(gather_lines(world, warning))};
  return placed;
}

}  // namespace

int choose_threads(Communicator& world, std::optional<int> stated) {
  return threads_for(survey_cores(world), stated);
}

bool has_gpu(Communicator& world, DeviceChoice wanted) {
  return world.allreduced<std::int64_t>(choose_gpu(world, wanted).device ? 1 : 0) > 0;
}

std::vector<std::string> group_by_rank(const std::vector<std::string>& lines) {
  std::vector<std::string> distinct;
  for (const std::string& line : lines) {
    if (!line.empty() && std::ranges::find(distinct, line) == distinct.end()) distinct.push_back(line);
  }
  if (lines.size() == 1) return distinct;
  for (std::string& line : distinct) {
    std::vector<std::size_t> ranks;
    for (std::size_t rank = 0; rank < lines.size(); ++rank) {
      if (lines[rank] == line) ranks.push_back(rank);
    }
    line = fmt::format("rank{} {}: {}", ranks.size() == 1 ? "" : "s", rank_ranges(ranks), line);
  }
  return distinct;
}

Placed<Kernel> place_kernel(Communicator& world, const Work& work, std::span<const Topic> start,
                            std::span<const std::uint64_t> frequencies, const TrainOptions& options,
                            bool keeps_table) {
  const bool by_document = options.order == OrderChoice::kDocument;
  return place<Kernel>(
      world, options,
      [&](CudaOptions card) {
        card.lone_rank = keeps_table;
        card.frequencies = frequencies;
        return make_cuda_kernel(work, start, card);
      },
      [&](int threads) {
        return make_cpu_kernel(work, start,
                               {.threads = threads,
                                .order = by_document ? Order::kDocument : Order::kWord,
                                .whole_corpus = world.size() == 1});
      },
      by_document
          ? "a GPU samples by word, whatever train.order says: set train.device=cpu to sample by document"
          : "");
}

Placed<EmKernel> place_kernel(Communicator& world, const Work& work, ExpectedRows documents,
                              const TrainOptions& options) {
  return place<EmKernel>(
      world, options, [&](const CudaOptions& card) { return make_cuda_em_kernel(work, documents, card); },
      [&](int threads) { return make_cpu_em_kernel(work, std::move(documents), threads); }, "");
}

}  // namespace lyre
