#include "comm/mpi_calls.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "lyre/error.hpp"

namespace lyre {

const MpiCalls& load_mpi() {
  // Open MPI's own plug-ins expect its symbols to be global.
  void* const plugin = dlopen("liblyre_mpi.so", RTLD_NOW | RTLD_GLOBAL);
  const void* const calls = plugin != nullptr ? dlsym(plugin, kMpiCallsSymbol) : nullptr;
  if (calls != nullptr) return *static_cast<const MpiCalls*>(calls);
  throw InputError(
      fmt::format("several ranks were started, but MPI cannot be loaded ({}): add that library's folder to "
                  "LD_LIBRARY_PATH, or build Lyre from source with the MPI in use",
                  dlerror()));
}

}  // namespace lyre
