// This folder alone calls libhdf5. It becomes liblyre_hdf5.so.

#include "lyre/export.hpp"
#include "store/plugin/handle.hpp"

extern "C" LYRE_EXPORT const lyre::Hdf5Calls lyre_hdf5_calls_1;
const lyre::Hdf5Calls lyre_hdf5_calls_1{.open = lyre::hdf5::open_root,
                                        .create = lyre::hdf5::create_in_memory};
