#include <fmt/format.h>

#include "cli/command_line.hpp"
#include "corpus/options.hpp"
#include "cpu/cpu_kernel.hpp"
#include "cuda/cuda_kernel.hpp"
#include "lyre/version.hpp"

namespace lyre {

std::string version_text() {
  const std::vector<std::string_view> formats = format_names();
  return fmt::format("lyre {}\nCPU: {}, OpenMP\nCUDA: {}\nMPI: {}\nformats: {}\ncompression: gzip, zstd\n",
                     version(), instruction_set(), built_with_cuda() ? "yes" : "no", LYRE_MPI_VERSION,
                     fmt::join(formats.begin() + 1, formats.end(), ", "));
}

}  // namespace lyre
