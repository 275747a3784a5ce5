#include "gpu/card.hpp"

#include <fmt/format.h>

#include "gpu/device/calls.hpp"
#include "gpu/survey.hpp"
#include "gpu/warm_up.hpp"
#include "lyre/error.hpp"

namespace lyre {
namespace gpu {
namespace {

cudaDeviceProp properties_of(int device) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, device), "describe the GPU");
  return properties;
}

std::string name_of(const cudaDeviceProp& properties) { return static_cast<const char*>(properties.name); }

std::string uuid_of(const cudaDeviceProp& properties) {
  std::string text;
  for (const char byte : properties.uuid.bytes)
    text += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  return text;
}

}  // namespace

void select(int device) { check(cudaSetDevice(device), "select the GPU"); }

OpenCard open_card(int device) {
  // A card that is full, reserved for another process or not among this build's is unusable, not broken.
  cudaError_t status = cudaSetDevice(device);
  if (status == cudaSuccess) status = probe_device_code();
  if (status != cudaSuccess) {
    cudaGetLastError();
    throw InputError(fmt::format("cannot use GPU {}: {}", device, cudaGetErrorString(status)));
  }
  note_gpu_is_warm();
  const cudaDeviceProp properties = properties_of(device);
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  check(cudaMemGetInfo(&free_bytes, &total_bytes), "measure free memory");
  return {.card = {.multiprocessors = static_cast<std::uint32_t>(properties.multiProcessorCount),
                   .shared_bytes = properties.sharedMemPerBlockOptin,
                   .free_bytes = free_bytes},
          .name = name_of(properties)};
}

}  // namespace gpu

GpuSurvey survey_gpus() {
  GpuSurvey survey;
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    cudaGetLastError();
    survey.why_none = status == cudaErrorInsufficientDriver
                          ? fmt::format("no NVIDIA driver for CUDA {} was found", CUDART_VERSION / 1000)
                          : cudaGetErrorString(status);
    return survey;
  }
  survey.why_none = "CUDA found no GPU";
  for (int device = 0; device < count; ++device) {
    const cudaDeviceProp properties = gpu::properties_of(device);
    if ((10 * properties.major) + properties.minor >= LYRE_OLDEST_GPU) {
      survey.gpus.push_back(
          {.device = device, .name = gpu::name_of(properties), .uuid = gpu::uuid_of(properties)});
    } else {
      survey.why_none =
          fmt::format("the {} is older than this build's sm_{}", gpu::name_of(properties), LYRE_OLDEST_GPU);
    }
  }
  if (!survey.gpus.empty()) survey.why_none.clear();
  return survey;
}

bool built_with_cuda() { return true; }

}  // namespace lyre
