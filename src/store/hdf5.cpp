#include "store/hdf5.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "lyre/error.hpp"

namespace lyre {
namespace {

const Hdf5Calls& load_hdf5() {
  // Its symbols stay local, since h5py brings a libhdf5 of its own.
  void* const plugin = dlopen("liblyre_hdf5.so", RTLD_NOW | RTLD_LOCAL);
  const void* const calls = plugin != nullptr ? dlsym(plugin, kHdf5CallsSymbol) : nullptr;
  if (calls != nullptr) return *static_cast<const Hdf5Calls*>(calls);
  throw Error(
      fmt::format("HDF5 cannot be loaded ({}): add that library's folder to LD_LIBRARY_PATH", dlerror()));
}

}  // namespace

Hdf5Node::Pointer open_hdf5(const std::filesystem::path& path, std::uint64_t most_bytes) {
  return load_hdf5().open(path, most_bytes);
}

std::unique_ptr<Hdf5Writer> create_hdf5() { return load_hdf5().create(); }

}  // namespace lyre
