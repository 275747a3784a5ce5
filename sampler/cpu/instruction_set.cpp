#include <fmt/format.h>
#include <hwy/targets.h>

#include <cstdlib>

#include "cpu/cpu_kernel.hpp"
#include "cpu/lane_sampler.hpp"
#include "lyre/error.hpp"

namespace lyre {
namespace {

// Highway gives newer targets lower bits.
constexpr std::int64_t kNewerThanAvx2 = HWY_AVX2 - 1;
constexpr std::int64_t kAvx2AndNewer = kNewerThanAvx2 | HWY_AVX2;

void disable_targets_past(std::string_view name) {
  if (name != "avx512" && name != "avx2" && name != "portable") {
    throw InputError(fmt::format("LYRE_INSTRUCTION_SET: '{}' is not one of avx512, avx2 and portable", name));
  }
  hwy::DisableTargets(name == "portable" ? kAvx2AndNewer : (name == "avx2" ? kNewerThanAvx2 : 0));
  hwy::GetChosenTarget().Update(hwy::SupportedTargets());
}

void apply_environment_once() {
  static const bool applied = [] {
    const char* name = std::getenv("LYRE_INSTRUCTION_SET");  // NOLINT(concurrency-mt-unsafe): never set here
    disable_targets_past(name == nullptr || *name == '\0' ? "avx512" : name);
    return true;
  }();
  static_cast<void>(applied);
}

}  // namespace

void limit_instruction_set(std::string_view name) {
  apply_environment_once();
  disable_targets_past(name);
}

std::string instruction_set() {
  apply_environment_once();
  const std::int64_t target = cpu::chosen_target();
  if ((target & kNewerThanAvx2) != 0) return "avx512";
  return target == HWY_AVX2 ? "avx2" : "portable";
}

}  // namespace lyre
