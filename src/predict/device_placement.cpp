#include "predict/device_placement.hpp"

#include <fmt/format.h>

#include <utility>

#include "gpu/survey.hpp"
#include "placement/placement.hpp"

namespace lyre::predict {
namespace {

// From these sizes on a GPU measures faster, its start included: see docs/predict.md.
constexpr std::size_t kGpuProductWork = 1'000'000;  ///< Entries, times fours of vectors, for each thread.
constexpr std::size_t kGpuFactorSize = 512;

}  // namespace

template <typename Make>
auto DevicePlacement::try_gpu(Make make) -> decltype(make(0)) {
  if (wanted_ == DeviceChoice::kCpu || !why_no_gpu_.empty()) return {};
  try {
    const GpuSurvey survey = survey_gpus();
    if (survey.gpus.empty()) throw InputError(survey.why_none);
    return make(survey.for_rank(world_.local_rank()).device);
  } catch (const InputError& error) {
    why_no_gpu_ = error.what();
  }
  if (wanted_ == DeviceChoice::kAuto) return {};
  throw InputError(fmt::format("train.device is cuda, but {} no usable GPU: {}",
                               world_.size() == 1 ? "there is" : fmt::format("rank {} has", world_.rank()),
                               why_no_gpu_));
}

DevicePlacement::DevicePlacement(Communicator& world, const TrainOptions& options, Progress& progress)
    : world_(world),
      progress_(progress),
      wanted_(options.device),
      threads_(choose_threads(world, options.threads)) {
  world.agree([&] {
    if (wanted_ == DeviceChoice::kCuda) try_gpu([](int device) { return device; });
  });
}

std::unique_ptr<Products> DevicePlacement::place(const SparseMatrix& features, std::size_t vectors) {
  const bool repays = features.values.size() * ((vectors + 3) / 4) >= kGpuProductWork * threads_;
  std::unique_ptr<Products> products;
  world_.agree([&] {
    if (features.rows() > 0 && (repays || wanted_ == DeviceChoice::kCuda)) {
      products = try_gpu([&](int device) { return make_gpu_products(features, device); });
    }
    if (!products) products = make_cpu_products(features, threads_);
  });
  StringTable own;
  own.push_back(fmt::format("Products: {}{}", products->description(),
                            why_no_gpu_.empty() ? "" : " (no GPU: " + why_no_gpu_ + ")"));
  const StringTable all = gather_strings(world_, own);
  std::vector<std::string> lines(all.size());
  for (std::size_t rank = 0; rank < lines.size(); ++rank) lines[rank] = all[rank];
  for (const std::string& line : group_by_rank(lines)) progress_.note(line);
  return products;
}

FactorSource DevicePlacement::factor_source() {
  return [this, asked = false](std::size_t size,
                               std::size_t capacity) mutable -> std::unique_ptr<Factor<double>> {
    if (wanted_ == DeviceChoice::kCpu || (wanted_ == DeviceChoice::kAuto && size < kGpuFactorSize) ||
        std::exchange(asked, true)) {
      return nullptr;
    }
    auto factor = try_gpu([&](int device) { return make_gpu_factor<double>(capacity, device); });
    if (!std::exchange(factor_noted_, true)) {
      progress_.note(factor ? "Factor: on the GPU" : "Factor: on the CPU (no GPU: " + why_no_gpu_ + ")");
    }
    return factor;
  };
}

StringTable gather_strings(Communicator& world, const StringTable& own) {
  const std::vector<Bytes> texts = world.allgather(to_bytes<char>(own.text));
  const std::vector<Bytes> ends = world.allgather(to_bytes(std::span(own.offsets).subspan(1)));
  StringTable all;
  for (std::size_t rank = 0; rank < texts.size(); ++rank) {
    for (const auto end : from_bytes<std::uint64_t>(ends[rank])) all.offsets.push_back(all.text.size() + end);
    const std::vector<char> text = from_bytes<char>(texts[rank]);
    all.text.append(text.begin(), text.end());
  }
  return all;
}

}  // namespace lyre::predict
