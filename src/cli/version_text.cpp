#include <fmt/format.h>
#include <fmt/ranges.h>
#include <mpi.h>

#include "cli/command_line.hpp"
#include "corpus/options.hpp"
#include "cpu/cpu_kernel.hpp"
#include "gpu/survey.hpp"
#include "lyre/version.hpp"
#include "models/registry.hpp"

namespace lyre {
namespace {

#include "build_features.inc"

/// The one that was built with, which is the one whose mpirun must start the program.
std::string mpi_library() {
#if defined(OPEN_MPI)
  return fmt::format(" (Open MPI {}.{}.{})", OMPI_MAJOR_VERSION, OMPI_MINOR_VERSION, OMPI_RELEASE_VERSION);
#elif defined(MPICH_VERSION)
  return " (MPICH " MPICH_VERSION ")";
#else
  return "";
#endif
}

}  // namespace

std::string version_text() {
  const std::vector<std::string_view> formats = format_names();
  std::vector<std::string_view> models;
  for (const ModelType& type : model_types()) models.push_back(type.name);
  return fmt::format(
      "lyre {}\nbuild: {}\nCPU: {}, OpenMP\nCUDA: {}\nMPI: {}.{}{}\nmodels: {}\nformats: "
      "{}\ncompression: gzip, zstd, bzip2, xz, LZ4, zip, tar\n"
      "stop lists: {}\n",
      version(), kCompiler, instruction_set(),
      built_with_cuda() ? fmt::format("yes ({})", kCudaFeatures) : "no", MPI_VERSION, MPI_SUBVERSION,
      mpi_library(), fmt::join(models, ", "), fmt::join(formats.begin() + 1, formats.end(), ", "),
      fmt::join(stop_list_names(), ", "));
}

}  // namespace lyre
